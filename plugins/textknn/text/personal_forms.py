"""How phone, ID and bank card numbers and email addresses are written.

No check digit is tested, because a number with a slip in it still points to a person. A saved
model has its own copy of the patterns, so a change here reaches only new models.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

# In Latin letters, so that each is one word, and none is taken for the Chinese word for its kind.
PHONE, ID, CARD, EMAIL = PLACEHOLDERS = ("[PHONE]", "[ID]", "[CARD]", "[EMAIL]")

# For `str.translate`: the ASCII character that the patterns see in place of each variant.
NARROW = {
    **{code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)},
    **dict.fromkeys(map(ord, "\t\u00a0\u2002\u2003\u2009\u202f\u3000"), ord(" ")),
    **dict.fromkeys(map(ord, "‐‑‒–—―−─﹣"), ord("-")),
    # The X that ends an ID number, as a Chinese keyboard offers it.
    **dict.fromkeys(map(ord, "×Ⅹⅹ"), ord("x")),
}

_GAP = r"(?:[ ]?--?[ ]?|[ ]{1,2})"
_COUNTRY = rf"(?:\((?:\+|00)?86\)|(?:\+|00)?86){_GAP}?"

_MOBILE = rf"""
    (?:{_COUNTRY}|0)?
    (?=1[ ]?[3-9])
    (?: (?:1[3-9]\d{{9}}){{1,3}}                          # Several may be run together.
      | \d{{3}} {_GAP}? \d{{4}} {_GAP}? \d{{4}}
      | \d{{3}} \. \d{{4}} \. \d{{4}}
      | \d{{3}} {_GAP} \d{{3}} {_GAP} \d{{5}}
      | (?!19) \d{{4}} {_GAP} \d{{3}} {_GAP} \d{{4}}      # 19 would more often start a year.
      | (?!19) \d{{4}} {_GAP} \d{{4}} {_GAP} \d{{3}}
      | \d (?:[ ]\d){{10}}
    )"""

_AREA = r"(?:10|2\d|[3-9]\d\d)"
_LANDLINE = rf"""
    (?: {_COUNTRY} (?:\(0\)[ ]?)? (?:\(0?{_AREA}\) | 0?{_AREA}(?=\D) | 0{_AREA})
      | (?:\+|00)86 {_GAP}? {_AREA}
      | \([ ]?0{_AREA}[ ]?\)
      | 0{_AREA}\)?
    )
    {_GAP}? \d{{3,4}} {_GAP}? \d{{4}}"""

_HONG_KONG_MACAO_TAIWAN = rf"(?:\(\+?|\+|00) (?:852|853|886) \)? (?:{_GAP}?\d){{8,9}}"

_PROVINCE = r"(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])"
_MONTH, _DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_ID = rf"""
    (?={_PROVINCE})
    (?: \d{{3}} {_GAP}? \d{{3}} {_GAP}?                               # The place of birth,
        (?:19|20) {_GAP}? \d\d {_GAP}? {_MONTH} {_GAP}? {_DAY}        # the date,
        {_GAP}? \d{{3}} {_GAP}? [\dx]                                 # a serial and a check digit.
      | \d{{4}} {_GAP} \d\d(?:19|20) {_GAP} \d\d{_MONTH} {_GAP} {_DAY}\d\d {_GAP} \d[\dx]
      | \d{{6}} {_GAP}? \d\d {_MONTH} {_DAY} {_GAP}? \d{{3}}          # The older form.
    )
    | \d{{17}}x"""

_CARD = rf"""
    (?=[3-69])
    (?: \d{{16,19}}
      | (?!\d\d00 {_GAP} \d\d00)                          # Round figures are a row of amounts.
        \d{{4}} (?:{_GAP}\d{{4}}){{3}} (?:{_GAP}?\d{{1,3}}(?![元年月日]))?
      | 62\d{{4}} {_GAP} \d{{10,13}}
      | 3[47]\d\d {_GAP}? \d{{6}} {_GAP}? \d{{5}}         # American Express.
    )"""

# These look like any other number, so they count only after a word such as 电话.
_PHONE_IF_ANNOUNCED = rf"""
    (?!19\d\d\D) 1[3-9] (?:{_GAP}?\d){{9}}
    | (?![48]00) [3-9]\d\d {_GAP}? [2-8]\d{{6,7}} (?!元)         # An area code that has lost its 0.
    | (?![48]00 | 20\d\d{_MONTH}{_DAY} | 20\d\d{_GAP}20\d\d)     # No service line, date or years.
      [2-8]\d{{2,3}} {_GAP}? \d{{4}} (?![元户部室]|[万亿]元|人次)"""

_MAILBOX, _HOST = r"[a-z0-9][a-z0-9._%+-]{0,63}+", r"[a-z0-9][a-z0-9-]{0,30}+"
_COMMON_DOMAIN = r"(?:com|cn|net|org|edu|gov|hk|tw)(?![a-z])"
_EMAIL = rf"""
    {_MAILBOX} @ (?:{_HOST}\.){{1,5}} [a-z]{{2,12}}
    | {_MAILBOX} [ ]?@[ ]? (?:{_HOST}[ ]?[.。][ ]?){{1,4}} {_COMMON_DOMAIN}"""

_NUMBER = rf"""
    (?=[\d(+]) (?!(?<=\d)\d)                              # Never from the middle of a number,
    (?: (?P<id>{_ID})
      | (?P<phone>{_MOBILE} | {_LANDLINE} | {_HONG_KONG_MACAO_TAIWAN})
      | (?P<card>{_CARD})
      | (?P<phone_if_announced>{_PHONE_IF_ANNOUNCED})
    )
    (?!(?<=\d)\d)                                         # nor up to the middle of one.
    """

_FLAGS = re.VERBOSE | re.IGNORECASE | re.ASCII
_PLACEHOLDER_OF = {
    "id": ID,
    "phone": PHONE,
    "phone_if_announced": PHONE,
    "card": CARD,
    "email": EMAIL,
}

# "phone" also finds the placeholder, so each number in a list announces the next.
_ANNOUNCES_PHONE = r"""
    (?: [电電][话話] | 手[机機] | 座[机機] | 固[话話] | [传傳]真 | [号號][码碼] | [热熱][线線]
      | [联聯][系繫络絡] | [致来來回][电電](?!反映|[称稱]) | [拨撥]打
      | (?<![a-z])(?:tel|fax) | phone | mobile )
    [^\d。!?\n]{0,6} (?:\d\.)? \Z"""


class Patterns(NamedTuple):
    """What decides whether something is masked. The strings are regular expressions."""

    number: str = _NUMBER
    email: str = _EMAIL
    # What stands before a phone number, within `longest_announcement` characters.
    announces_phone: str = _ANNOUNCES_PHONE
    longest_announcement: int = 16
    # What stands before or after an amount. ID and card numbers have more than `longest_amount`
    # digits.
    starts_amount: str = r"(?:[¥￥$]|(?<!\d)\d{1,6}\.)\Z"
    ends_amount: str = r"(?:\.\d\d?)?[ ]?(?:[万亿]?[美港欧日]?元(?![旦宵月])|%)"
    longest_amount: int = 14
    # In a word, which has no context: a number that may be a landline's, and one that is not.
    long_number: str = r"\d{7,}"
    service_line_or_date: str = r"[48]00\d{7}|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"


PATTERNS = Patterns()


def personal_spans(passage: str, patterns: Patterns = PATTERNS) -> Iterator[tuple[int, int, str]]:
    """The start, stop and placeholder of each personal number in a passage, in order.

    Here and in `has_long_number`, the text has been through NARROW.
    """
    pattern = _finder(patterns, addresses="@" in passage)
    reach = patterns.longest_announcement
    position = last_stop = 0
    last_placeholder = ""
    while match := pattern.search(passage, position):
        start, stop = match.span()
        # What comes before is judged as it will be once masked, so a second pass finds no more.
        before = passage[max(last_stop, start - reach) : start]
        before = (last_placeholder + before)[-reach:]
        if _counts(match, before, patterns):
            last_stop, last_placeholder = stop, _PLACEHOLDER_OF[str(match.lastgroup)]
            yield start, stop, last_placeholder
        position = max(last_stop, start + 1)


def has_long_number(word: str, patterns: Patterns) -> bool:
    """Whether a word has enough digits in a row for a landline, and is no service line or date."""
    numbers = _compiled(patterns.long_number).findall(word)
    return not all(map(_compiled(patterns.service_line_or_date).fullmatch, numbers))


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compiled on first use, which spares most starts."""
    return re.compile(pattern, _FLAGS)


@functools.cache
def _finder(patterns: Patterns, addresses: bool) -> re.Pattern[str]:
    """Looking for addresses too is slower."""
    email = rf"(?P<email>{patterns.email}) | " if addresses else ""
    return _compiled(email + patterns.number)


def _counts(match: re.Match[str], before: str, patterns: Patterns) -> bool:
    """Whether something in the form of a personal number is one, given the words around it."""
    is_amount = False
    if match[0].isdigit():
        is_short = len(match[0]) <= patterns.longest_amount
        has_unit = is_short and _compiled(patterns.ends_amount).match(match.string, match.end())
        is_amount = bool(has_unit or _compiled(patterns.starts_amount).search(before))
    if is_amount or match.lastgroup == "phone_if_announced":
        return bool(_compiled(patterns.announces_phone).search(before))
    return True
