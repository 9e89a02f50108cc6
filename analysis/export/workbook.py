"""An xlsx workbook, written as its rows arrive. It has no formula: text is always text.

The sheets' XML is written here because a study of 1,000 sessions has eight million cells, and a
spreadsheet library makes Python calls for each.
"""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any
from xml.sax.saxutils import escape

from blicketlab.analysis.export.spelling import Spelling, iso_time, number, spelled
from blicketlab.experiments.tables import Column

MAX_ROWS = 1_048_575  # Excel's limit, less the header. A longer table goes on in another sheet.
_MAX_TEXT = 32_767
_MAX_SHEET_NAME = 27  # leaves room for a number

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_CONTENT = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_STYLES = (
    f'<styleSheet {_MAIN}><fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>'
    '<cellXfs count="3"><xf/><xf numFmtId="49" applyNumberFormat="1" quotePrefix="1"/>'
    '<xf fontId="1" applyFont="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
_TEXT_STYLE, _HEADER_STYLE = 1, 2
_TIME_CELL = '<c t="inlineStr"><is><t>{}</t></is></c>'
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    '</sheetView></sheetViews><sheetFormatPr defaultColWidth="16" defaultRowHeight="15"/>'
)
# XML cannot hold these. Excel writes them as _xHHHH_, so that pattern needs escaping too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _text_cell(value: Any, style: int = _TEXT_STYLE) -> str:
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)[:_MAX_TEXT])
    keep = ' xml:space="preserve"' if text != text.strip() else ""
    text = escape(text, {"\r": "&#13;"})
    return f'<c t="inlineStr" s="{style}"><is><t{keep}>{text}</t></is></c>'


_SPELLINGS = {
    "text": Spelling(_text_cell, "<c/>"),
    "integer": Spelling(lambda value: f"<c><v>{int(value)}</v></c>", "<c/>"),
    "number": Spelling(lambda value: f"<c><v>{number(value)}</v></c>", "<c/>"),
    "boolean": Spelling(lambda value: f'<c t="b"><v>{int(value)}</v></c>', "<c/>"),
    "timestamp": Spelling(lambda value: _TIME_CELL.format(iso_time(value)), "<c/>"),
}


def sheet_rows(rows: Sequence[Sequence[Any]], columns: Sequence[Column]) -> bytes:
    """At least one row, as `Workbook.add_rows` takes them."""
    cells = spelled(rows, [_SPELLINGS[column.type] for column in columns], "")
    return f"<row>{'</row><row>'.join(cells)}</row>".encode()


class Workbook:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._sheets: dict[str, list[IO[bytes]]] = {}
        self._columns: dict[str, Sequence[Column]] = {}
        self._rows: dict[str, int] = {}

    def add_table(self, name: str, columns: Sequence[Column]) -> None:
        self._columns[name], self._sheets[name] = columns, []
        self._start_sheet(name)

    def add_rows(self, name: str, count: int, rows: bytes) -> None:
        if self._rows[name] + count > MAX_ROWS:
            self._start_sheet(name)
        self._sheets[name][-1].write(rows)
        self._rows[name] += count

    def save(self, file: Path) -> None:
        sheets = {
            name[:_MAX_SHEET_NAME] + (f" {part}" if part > 1 else ""): content
            for name, parts in self._sheets.items()
            for part, content in enumerate(parts, 1)
        }
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
            for path, xml in _package(list(sheets)).items():
                book.writestr(path, xml)
            for place, content in enumerate(sheets.values(), 1):
                content.write(b"</sheetData></worksheet>")
                content.seek(0)
                with book.open(f"xl/worksheets/sheet{place}.xml", "w") as entry:
                    shutil.copyfileobj(content, entry, 1 << 20)

    def close(self) -> None:
        for parts in self._sheets.values():
            for content in parts:
                content.close()

    def _start_sheet(self, name: str) -> None:
        content = tempfile.TemporaryFile(dir=self._scratch)  # noqa: SIM115
        content.write(f"<worksheet {_MAIN}>{_FROZEN_HEADER}<sheetData>".encode())
        self._sheets[name].append(content)
        self._rows[name] = 0
        headings = (_text_cell(column.name, _HEADER_STYLE) for column in self._columns[name])
        content.write(f"<row>{''.join(headings)}</row>".encode())


def _package(names: list[str]) -> dict[str, str]:
    """The parts that tie the sheets together."""
    sheets = [("worksheet", f"worksheets/sheet{place + 1}.xml") for place in range(len(names))]
    parts = [*sheets, ("styles", "styles.xml")]
    overrides = "".join(
        f'<Override PartName="/xl/{path}" ContentType="{_CONTENT}.{kind}+xml"/>'
        for kind, path in [*parts, ("sheet.main", "workbook.xml")]
    )
    listed = "".join(
        f'<sheet name="{name}" sheetId="{place}" r:id="rId{place}"/>'
        for place, name in enumerate(names, 1)
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>',
        "_rels/.rels": _relationships([("officeDocument", "xl/workbook.xml")]),
        "xl/_rels/workbook.xml.rels": _relationships(parts),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}">'
        f"<bookViews><workbookView/></bookViews><sheets>{listed}</sheets></workbook>",
        "xl/styles.xml": _STYLES,
    }


def _relationships(targets: list[tuple[str, str]]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{place}" Type="{_RELATIONS}/{kind}" Target="{path}"/>'
        for place, (kind, path) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'
