"""What the tags in jieba's dictionary say about a candidate's pieces and characters.

Candidates and entries are folded. Tags are always jieba's own, whatever the base dictionary.
"""

import functools
from enum import IntEnum

import numpy as np

from textknn.newwords.characters import FUNCTION, LATIN, has_flag
from textknn.newwords.grams import last_characters, lengths_of, whole_spans
from textknn.newwords.usage import Features
from textknn.text.codes import BASIC_PLANE, codes_of
from textknn.text.dictionary import Entries
from textknn.text.jieba_data import jieba_entries, jieba_tags


class WordClass(IntEnum):
    """A group of parts of speech that behave alike at the edge of a word."""

    OTHER = 0  # A bound character, an idiom, or a word that jieba lacks.
    NOUN = 1
    PERSON = 2
    PROPER = 3  # Any other proper noun.
    VERB = 4
    ACTIVITY = 5  # A verb that is also a noun: 服务.
    ADJECTIVE = 6
    ADVERB = 7
    PARTICLE = 8  # Or a preposition, conjunction or pronoun.
    NUMBER = 9  # Or a measure word, or a time.
    POSITION = 10
    LATIN = 11


# A tag has the class of its first two letters, or else that of its first.
CLASSES_BY_TAG = {
    WordClass.NOUN: "n k",
    WordClass.PERSON: "nr",
    WordClass.PROPER: "ns nt nz j",
    WordClass.VERB: "v",
    WordClass.ACTIVITY: "vn",
    WordClass.ADJECTIVE: "a b",
    WordClass.ADVERB: "d ad",
    WordClass.PARTICLE: "u y e p c r",
    WordClass.NUMBER: "m q t",
    WordClass.POSITION: "f s",
}
# The commonest surnames, and what may stand before one in a nickname: 小李.
SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖萧田董袁潘于蒋蔡余杜叶程苏魏"
    "吕丁任沈姚卢姜崔钟谭陆汪范金石廖贾夏韦傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严"
    "武戴莫孔汤温康施文牛樊葛邢安齐易乔伍庞颜倪庄聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚舒阮柯纪梅"
)
NICKNAME_PREFIXES = "小老阿"
# A key holds a word of up to this many characters. A longer word has no class.
KEY_LENGTH, KEY_CHARACTER_BITS = 4, 16


def of_pieces(grams: np.ndarray, features: Features) -> Features:
    """head_class, tail_class: the WordClass of each candidate's first piece and of its last."""
    codes, starts, stops = whole_spans(grams)
    head = _classes(codes, starts, starts + features["head_length"])
    tail = _classes(codes, stops - features["tail_length"], stops)
    return {
        "head_class": np.where(has_flag(grams[:, 0], LATIN), WordClass.LATIN, head),
        "tail_class": np.where(has_flag(last_characters(grams), LATIN), WordClass.LATIN, tail),
    }


def in_names(grams: np.ndarray, entries: Entries, known: np.ndarray) -> Features:
    """How much a candidate's characters look like those of people's names.

    surname_share     of the words that start with its first character, the share that are names
    given_name_share  of its other characters' later places in words, the share that are in names.
                      This is the lowest such share among those characters.
    spelled_as_name   it is a common surname and one or two characters, or it is a nickname
    """
    codes, offsets, _ = entries
    sizes = np.diff(offsets)
    is_name = _classes(codes, offsets[:-1], offsets[1:]) == WordClass.PERSON
    firsts = codes[offsets[:-1][sizes > 1]]
    opening, opening_names = _tally(firsts), _tally(firsts[is_name[sizes > 1]])
    later = _tally(codes[np.repeat(sizes > 1, sizes)]) - opening
    later_in_names = _tally(codes[np.repeat(is_name & (sizes > 1), sizes)]) - opening_names

    # A known word is no evidence for itself.
    own_name = known & (_classes(*whole_spans(grams)) == WordClass.PERSON)
    first, rest = grams[:, 0], grams[:, 1:]
    given = (later_in_names[rest] - own_name[:, None]) / (later[rest] - known[:, None] + 2)
    is_character = np.arange(1, grams.shape[1]) < lengths_of(grams)[:, None]
    return {
        "surname_share": (opening_names[first] - own_name) / (opening[first] - known + 2),
        "given_name_share": given.min(axis=1, where=is_character, initial=1),
        "spelled_as_name": _are_spelled_as_names(grams),
    }


def _are_spelled_as_names(grams: np.ndarray) -> np.ndarray:
    """Whether each candidate could be a person's name, by its spelling alone."""
    is_surname = np.isin(grams[:, :2], codes_of(SURNAMES))
    is_nickname = np.isin(grams[:, 0], codes_of(NICKNAME_PREFIXES)) & is_surname[:, 1]
    is_full_name = is_surname[:, 0] & ~has_flag(last_characters(grams), FUNCTION)
    lengths = lengths_of(grams)
    return (is_full_name & (lengths <= 3)) | (is_nickname & (lengths == 2))


def _tally(codes: np.ndarray) -> np.ndarray:
    """How often each character of the basic plane is among these."""
    return np.bincount(codes, minlength=BASIC_PLANE)[:BASIC_PLANE]


def _classes(codes: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The WordClass of each span of `codes`."""
    known_keys, known_classes = _jieba_classes()
    keys = _keys(codes, starts, stops)
    rows = np.minimum(np.searchsorted(known_keys, keys), len(known_keys) - 1)
    return np.where(known_keys[rows] == keys, known_classes[rows], WordClass.OTHER)


@functools.cache
def _jieba_classes() -> tuple[np.ndarray, np.ndarray]:
    """The keys of jieba's words, in order, and the class of each."""
    tags = jieba_tags()
    letters = tags.view(np.uint8).reshape(len(tags), -1)
    by_letters = np.full((256, 256), WordClass.OTHER, np.int8)
    prefixes = [(tag, kind) for kind, listed in CLASSES_BY_TAG.items() for tag in listed.split()]
    for tag, kind in sorted(prefixes):
        by_letters[tuple(tag.encode())] = kind
    codes, offsets, _ = jieba_entries()
    keys = _keys(codes, offsets[:-1], offsets[1:])
    order = np.argsort(keys, kind="stable")
    order = order[keys[order] > 0]
    return keys[order], by_letters[letters[order, 0], letters[order, 1]]


def _keys(codes: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Each span's characters as one number, the first in the highest bits. 0 if it is too long."""
    keys = np.zeros(len(starts), np.uint64)
    for at in range(KEY_LENGTH):
        keys <<= KEY_CHARACTER_BITS
        keys |= codes.take(starts + at, mode="clip") * (starts + at < stops)
    return keys * (stops - starts <= KEY_LENGTH)
