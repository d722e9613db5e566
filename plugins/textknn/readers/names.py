"""What people call their columns. Each role lists its names from the surest to the least sure."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

from textknn.languages import sentence

Role = Literal["text", "label", "id", "date"]

LONGEST_NAME = 60
# A message lists this many columns, and this much of each name.
_LISTED_NAMES, _LISTED_CHARACTERS = 40, 30
# The two surest ranks: the role's own name, such as "label", and a usual one, such as "category".
EXACT, USUAL = 0, 1
_NAMES: dict[Role, tuple[str, ...]] = {
    "text": (
        r"text|文本",
        r"texts|texta|contents?|reviews?|sentences?|body|comments?|documents?|doc|article|message"
        r"|正文|内容|內容|內文|评论|評論|句子|留言|详情|詳情|描述",
        r".+(text|content|body)|description|desc|abstract|abst|summary|query|question|tweet|post"
        r"|.{1,6}(内容|內容|详情|詳情|正文|文本|描述)|摘要|简介|问题|诉求|评价",
        r"title|headline|subject|.{0,4}(标题|標題)|.{1,4}(主题|主題)|题目",
    ),
    "label": (
        r"label",
        r"labels|category|class|标签|標籤|.{0,4}(类别|類別|分类|分類)",
        r"cats?|categories|classes|choices|type|kind|tags?|topic|sentiment|polarity|intent|target|y"
        r"|(label|class|category)(name|desc?|id|text)|.{1,12}(label|category)"
        r"|.{0,4}(类型|類型|类目|标签|標籤)|情感|情感倾向|主题|主題|栏目|意图",
    ),
    # Not 序号 or index: a row number starts again in the next export, and would replace a record.
    "id": (
        r"id",
        r"(doc|document|text|record|ticket|review|comment|article|news|post|message|case)id"
        r"|uu?id|guid|编号|編號",
        r"(?!用户|客户|会员|商品|部门|分类|类别).{0,4}(编号|編號|单号|單號|流水号)"
        r"|(留言|工单|评论|文章|新闻|文档)id",
    ),
    "date": (
        r"date|日期",
        r"day|dt|time|datetime|timestamp|created(at|time)?|published(at)?|时间|時間",
        r".+(date|time)|.{1,6}(日期|时间|時間)",
    ),
}
_PATTERNS = {role: [re.compile(names) for names in ranks] for role, ranks in _NAMES.items()}


def plain_name(name: str) -> str:
    """Without the case, width, spaces and separators that vary between exports."""
    return re.sub(r"[\s_\-*:]", "", unicodedata.normalize("NFKC", name).casefold())


def rank_of(name: str, role: Role) -> int | None:
    """EXACT for the surest names of a role, and None for a name that doesn't suggest it."""
    if len(name) > LONGEST_NAME:
        return None
    # A nested field is data.text, and a header may carry a note: 内容(必填).
    plain = re.sub(r"^[a-z.]+\.|\(.*\)$", "", plain_name(name))
    return next(
        (rank for rank, names in enumerate(_PATTERNS[role]) if names.fullmatch(plain)), None
    )


def is_plainly(name: str, role: Role) -> bool:
    """Whether a name is among the role's two surest groups, which leave little doubt."""
    return rank_of(name, role) in (EXACT, USUAL)


def is_unnamed(name: str) -> bool:
    """Whether a column has no header, and so is called "column 1" or the like."""
    return name.startswith("column ")


def is_title(name: str) -> bool:
    return rank_of(name, "text") == len(_NAMES["text"]) - 1


def find_column(given: str, names: Sequence[str], by_number: bool = True) -> str | None:
    """By its name, its name in any case or spacing, or its number from 1."""
    alike = [name for name in names if plain_name(name) == plain_name(given)]
    if alike:
        return given if given in alike else alike[0]
    is_number = by_number and given.isdecimal() and 0 < int(given) <= len(names)
    return names[int(given) - 1] if is_number else None


def listed(names: Sequence[str]) -> str:
    """A sentence that names a table's columns, for a message."""
    shown = [
        name if len(name) <= _LISTED_CHARACTERS else name[:_LISTED_CHARACTERS] + "…"
        for name in names[:_LISTED_NAMES]
    ]
    if len(names) > _LISTED_NAMES:
        shown.append("…")
    return sentence("The columns are: %(columns)s", columns=", ".join(shown))


def is_known(name: str) -> bool:
    """Whether a name suggests any role."""
    return any(rank_of(name, role) is not None for role in _PATTERNS)
