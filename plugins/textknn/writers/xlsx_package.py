"""The zip that makes sheets a workbook, with the parts that ECMA-376 requires beside them."""

import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

# zlib's fastest level. Its default takes longer than making the sheets does.
COMPRESSION_LEVEL = 1

DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_MEDIA_TYPES = "application/vnd.openxmlformats"

# A cell's style is its place in `cellXfs`.
PLAIN, BOLD, DATE, DATE_AND_TIME = range(4)
_STYLES = f"""<styleSheet xmlns="{MAIN}">
<numFmts count="2">
  <numFmt numFmtId="164" formatCode="yyyy-mm-dd"/>
  <numFmt numFmtId="165" formatCode="yyyy-mm-dd hh:mm:ss"/>
</numFmts>
<fonts count="2">
  <font><sz val="11"/><name val="Calibri"/></font>
  <font><b/><sz val="11"/><name val="Calibri"/></font>
</fonts>
<fills count="2">
  <fill><patternFill patternType="none"/></fill>
  <fill><patternFill patternType="gray125"/></fill>
</fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="4">
  <xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
  <xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/>
  <xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
  <xf numFmtId="165" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>"""


def pack(file: BinaryIO, sheets: Sequence[Path]) -> None:
    """Write a workbook of the sheets, each of which is a file of XML."""
    names = [f"worksheets/sheet{number}.xml" for number in range(1, len(sheets) + 1)]
    # The sheets come first, so that each one's relationship has the sheet's own number.
    kinds = dict.fromkeys(names, "worksheet") | {"styles.xml": "styles"}
    parts = {
        "[Content_Types].xml": _content_types({"workbook.xml": "sheet.main"} | kinds),
        "_rels/.rels": _relationships({"xl/workbook.xml": "officeDocument"}),
        "xl/workbook.xml": _workbook(len(sheets)),
        "xl/_rels/workbook.xml.rels": _relationships(kinds),
        "xl/styles.xml": _STYLES,
    }
    # A zip is written by seeking back in it, which a file on HDFS does not allow.
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(
            packed, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION_LEVEL
        ) as archive:
            for name, xml in parts.items():
                archive.writestr(name, DECLARATION + xml)
            for name, sheet in zip(names, sheets, strict=True):
                archive.write(sheet, f"xl/{name}")
        packed.seek(0)
        shutil.copyfileobj(packed, file)


def _content_types(kinds: dict[str, str]) -> str:
    """The media type of each part under xl/, from its kind."""
    overrides = "".join(
        f'<Override PartName="/xl/{name}" '
        f'ContentType="{_MEDIA_TYPES}-officedocument.spreadsheetml.{kind}+xml"/>'
        for name, kind in kinds.items()
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_MEDIA_TYPES}-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>'
    )


def _relationships(kinds: dict[str, str]) -> str:
    """A numbered relationship to each part, of its kind."""
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{name}"/>'
        for number, (name, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _workbook(sheets: int) -> str:
    listed = "".join(
        f'<sheet name="Sheet{number}" sheetId="{number}" r:id="rId{number}"/>'
        for number in range(1, sheets + 1)
    )
    return (
        f'<workbook xmlns="{MAIN}" xmlns:r="{_RELATIONS}">'
        f"<bookViews><workbookView/></bookViews><sheets>{listed}</sheets></workbook>"
    )
