"""How phone, ID and bank card numbers and email addresses are written.

No check digit is tested, because a number with a slip in it still points to a person. A saved
model masks by these patterns too, so a change here reaches its answers for the texts concerned.
"""

import functools
import re
from collections.abc import Iterator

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
_ANNOUNCES_PHONE = re.compile(
    r"""(?: [电電][话話] | 手[机機] | 座[机機] | 固[话話] | [传傳]真 | [号號][码碼] | [热熱][线線]
          | [联聯][系繫络絡] | [致来來回][电電](?!反映|[称稱]) | [拨撥]打
          | (?<![a-z])(?:tel|fax) | phone | mobile )
        [^\d。!?\n]{0,6} (?:\d\.)? \Z""",
    _FLAGS,
)
_LONGEST_ANNOUNCEMENT = 16
_LONGEST_AMOUNT = 14  # In digits. ID and card numbers have more.
_STARTS_AMOUNT = re.compile(r"(?:[¥￥$]|(?<!\d)\d{1,6}\.)\Z", _FLAGS)
_ENDS_AMOUNT = re.compile(r"(?:\.\d\d?)?[ ]?(?:[万亿]?[美港欧日]?元(?![旦宵月])|%)", _FLAGS)


def personal_spans(passage: str) -> Iterator[tuple[int, int, str]]:
    """The start, stop and placeholder of each personal number in a passage, in order."""
    passage = passage.translate(NARROW)
    pattern = _pattern(addresses="@" in passage)
    position = last_stop = 0
    last_placeholder = ""
    while match := pattern.search(passage, position):
        start, stop = match.span()
        # What comes before is judged as it will be once masked, so a second pass finds no more.
        before = passage[max(last_stop, start - _LONGEST_ANNOUNCEMENT) : start]
        before = (last_placeholder + before)[-_LONGEST_ANNOUNCEMENT:]
        if _counts(match, before):
            last_stop, last_placeholder = stop, _PLACEHOLDER_OF[str(match.lastgroup)]
            yield start, stop, last_placeholder
        position = max(last_stop, start + 1)


@functools.cache
def _pattern(addresses: bool) -> re.Pattern[str]:
    """Compiled on first use, which spares most starts. Looking for addresses too is slower."""
    return re.compile(rf"(?P<email>{_EMAIL}) | {_NUMBER}" if addresses else _NUMBER, _FLAGS)


def _counts(match: re.Match[str], before: str) -> bool:
    """Whether something in the form of a personal number is one, given the words around it."""
    has_unit = len(match[0]) <= _LONGEST_AMOUNT and _ENDS_AMOUNT.match(match.string, match.end())
    is_amount = match[0].isdigit() and (has_unit or _STARTS_AMOUNT.search(before))
    if is_amount or match.lastgroup == "phone_if_announced":
        return bool(_ANNOUNCES_PHONE.search(before))
    return True
