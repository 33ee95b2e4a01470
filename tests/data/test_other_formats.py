"""Workbooks, Parquet, ARFF and KEEL."""

import datetime
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from pump_table import NAMES, assert_same, pump_text, pumps
from tinyevo import read_table
from tinyevo.data import limits
from tinyevo.data.dataset import load_dataset
from tinyevo.data.messages import TableWarning

ROWS = [NAMES, *([None if pd.isna(v) else v for v in row] for row in pumps().itertuples(False))]
WEKA = """% pumps, by hand
@RELATION 'pump survey'

@ATTRIBUTE tilt NUMERIC
@attribute 'flow'\tREAL % litres
@attribute starts integer
@attribute "seal" string
@attribute state { usé , 'réglé' }
@DATA
"""
KEEL = """@relation pumps
@attribute tilt real [-5.0, 5.0]
@attribute flow real[500.0,20000.0]
@attribute starts integer [0, 90]
@attribute seal{None, NA, rubber, felt}
@attribute state {usé, réglé}
@inputs tilt, flow, starts, seal
@outputs state
@data
"""


def write_xlsx(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def ods_cell(value):
    if value is None:
        return "<table:table-cell/>"
    kind = "string" if isinstance(value, str) else "float"
    attribute = "string-value" if isinstance(value, str) else "value"
    return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}"/>'


def write_ods(path, rows_xml):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            '<office:document-content><table:table table:name="pumps">'
            f"{rows_xml}</table:table></office:document-content>",
        )
    return path


def test_xlsx_with_title_margins_and_blank_rows(tmp_path, any_length):
    rows = [[], ["Pump survey"], [], *ROWS[:9], [], *ROWS[9:]]
    path = write_xlsx(tmp_path / "t.dat", data=[[None, *row] for row in rows])
    assert_same(read_table(path), pumps())


def test_xls():
    assert_same(read_table(Path(__file__).parent / "fixtures" / "pumps.xls"), pumps())


def test_ods(tmp_path):
    rows = "".join(f"<table:table-row>{''.join(map(ods_cell, r))}</table:table-row>" for r in ROWS)
    assert_same(read_table(write_ods(tmp_path / "t.ods", rows)), pumps())


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path, any_length):
    rows = [["x", "y"], [1.5, "a"], *[[2.5]] * 11, [4.5, "b"]]
    book = openpyxl.load_workbook(write_xlsx(tmp_path / "t.xlsx", data=rows))
    book.active.merge_cells("B2:B13")
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx")["y"].tolist() == ["a"] * 12 + ["b"]


def test_notes_far_below_a_sheets_table_are_skipped(tmp_path, any_length):
    rows = [*ROWS, *[[]] * 500, ["Checked in May"], [], ["Source: the depot"]]
    with pytest.warns(TableWarning, match="2 rows below the table, from 'Checked in May'"):
        assert_same(read_table(write_xlsx(tmp_path / "t.xlsx", data=rows)), pumps())


def test_choice_of_sheet(tmp_path):
    other = [["a", "b"], [1.5, "x"]]
    sheets = {"hidden": other, "about": [["Read me"], ["first"]], "pumps": ROWS, "other": other}
    path = write_xlsx(tmp_path / "t.xlsx", **sheets)
    assert_same(read_table(path), pumps())
    assert "sheet 'pumps' (the others: 'hidden', 'about', 'other')" in load_dataset(path).lines[0]
    for sheet in ("other", 4, "4"):
        assert read_table(path, sheet=sheet).shape == (1, 2)
    with pytest.raises(ValueError, match=r"no sheet 'Pumpen'.*'pumps'"):
        read_table(path, sheet="Pumpen")


def test_typed_cells_read_as_their_text_would(tmp_path, save, any_length):
    rows = [
        ["n", "day", "on", "doors", "code", "time"],
        [1.5, datetime.date(2024, 1, 31), True, 2, "01", datetime.time(0, 1)],
        ["2.5", datetime.datetime(2024, 2, 1, 12), False, "5more", "02", datetime.time(1)],
        ["#DIV/0!", "2024-02-02", True, 2, "01", None],
    ]
    text = """1.5,2024-01-31,TRUE,2,01,00:01
        2.5,2024-02-01 12:00,FALSE,5more,02,01:00
        #DIV/0!,2024-02-02,TRUE,2,01,\n"""
    table = read_table(write_xlsx(tmp_path / "t.xlsx", data=rows[:1] + rows[1:] * 3))
    assert_same(table, read_table(save(",".join(rows[0]) + "\n" + text * 3)))
    assert table.iloc[1].tolist() == [2.5, pd.Timestamp(2024, 2, 1, 12), False, "5more", "02", 3600]


@pytest.mark.parametrize("stray", ["jammed", datetime.date(2024, 5, 1)])
def test_stray_cell_in_a_sheet_has_the_row_that_the_user_sees(tmp_path, stray, any_length):
    rows = [[], [], *ROWS, [1.5, stray, 3, "felt", "usé"]]
    with pytest.raises(ValueError, match="Row 34, column 'flow'"):
        read_table(write_xlsx(tmp_path / "t.xlsx", data=rows))


def test_huge_sheets_are_refused(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(ValueError, match="row 1,048,576 and column 16,384"):
        read_table(tmp_path / "far.xlsx")
    cell = ods_cell(1).replace("/>", ' table:number-columns-repeated="9000"/>')
    row = f'<table:table-row table:number-rows-repeated="9000">{cell}</table:table-row>'
    with pytest.raises(ValueError, match="limit"):
        read_table(write_ods(tmp_path / "t.ods", row))
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks to"):
        read_table(write_xlsx(tmp_path / "t.xlsx", data=ROWS))


def test_damaged_and_empty_workbooks(tmp_path, save):
    whole = write_xlsx(tmp_path / "t.xlsx", data=ROWS).read_bytes()
    with pytest.raises(ValueError, match="cannot be read"):
        read_table(save(whole[:-300], "cut.xlsx"))
    with pytest.raises(ValueError, match="empty"):
        read_table(write_xlsx(tmp_path / "t.xlsx", data=[]))
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", pump_text())
    with pytest.raises(ValueError, match="Unpack it"):
        read_table(tmp_path / "t.zip")


@pytest.mark.parametrize("write", ["to_csv", "to_excel", "to_parquet"])
def test_the_table_can_be_edited(tmp_path, any_length, write):
    path, expected = tmp_path / "t.xlsx", pumps()
    getattr(expected, write)(path, index=False)
    table = read_table(path)
    for frame in (table, expected):
        for name in NAMES:
            frame.loc[0, name] = frame.loc[1, name]
    assert_same(table, expected)


def test_parquet(tmp_path, monkeypatch):
    path = tmp_path / "t.parquet"
    monkeypatch.setattr("tinyevo.data.formats.parquet._BATCH_CELLS", 40)
    pumps().astype({"seal": "category", "starts": "Int64"}).to_parquet(path)
    assert_same(read_table(path), pumps())
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="cannot be read"):
        read_table(path)


def test_parquet_types_and_index(tmp_path):
    table = pd.DataFrame(
        {
            "price": [Decimal("1.5"), None],
            "at": pd.to_datetime(["2024-01-01 12:00+02:00", None]),
            "tags": [[1], [2]],
            "on": [True, None],
            "label": ["a", "b"],
        },
        index=pd.Index([7.5, 3.5], name="depth"),
    )
    table.to_parquet(tmp_path / "t.parquet")
    with pytest.warns(TableWarning, match="'tags'"):
        read = read_table(tmp_path / "t.parquet")
    assert read.iloc[0].tolist() == [7.5, 1.5, pd.Timestamp(2024, 1, 1, 10), True, "a"]
    assert read.iloc[1].isna().tolist() == [False, True, True, True, False]


def test_parquet_without_pyarrow(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ValueError, match=r"tinyevo\[parquet\]"):
        read_table(save(b"PAR1\x15 and so on"))


@pytest.mark.parametrize(
    "text",
    [
        WEKA + pump_text(blank="?", header=False),
        WEKA + "% first\n\n" + pump_text(blank="?", word="'{}'".format, header=False) + "%\n%\n",
        WEKA + pump_text(blank="?", header=False, end=" % checked\r\n"),
        WEKA + pump_text("\t", blank="?", header=False),
        KEEL + pump_text(", ", blank="<null>", header=False),
    ],
    ids=["weka", "quotes and comments", "comments after rows", "tabs", "keel"],
)
def test_arff(save, any_length, text):
    assert_same(read_table(save(text)), pumps())


def test_sparse_rows_and_escapes(save):
    header = "@relation r\n@attribute 'a b' real\n@attribute c {no,'it\\'s, so'}\n@data\n"
    table = read_table(save(header + "{0 2.5}\n{1 'it\\'s, so'}\n{}\n{0 ?, 1 no}\n"))
    assert table.fillna(-1).to_dict("list") == {
        "a b": [2.5, 0, 0, -1],
        "c": ["no", "it's, so", "no", "no"],
    }


def test_declarations_are_followed(save):
    header = """@relation r
        @attribute class {0,1}\n@attribute grade {1,2,3}\n@attribute x real\n@attribute note real
        @inputs grade, x\n@outputs class\n@data\n"""
    data = load_dataset(save(header + "0,1,0.5,1\n1,3,0.7,2\n"))
    assert (data.target, data.y.tolist()) == ("class", [0, 1])
    assert data.X.to_dict("list") == {"grade": ["1", "3"], "x": [0.5, 0.7]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WEKA + "1,2,3,felt,usé\n1,2,felt,usé\n", "Row 11 has 4 cells"),
        (WEKA + "1,two,3,felt,usé\n", "Row 10, column 'flow'"),
        (WEKA + "{9 1}\n", "Row 10 is no sparse row"),
        (WEKA.replace("string", "relational"), "Row 7 declares"),
        (WEKA.replace("@DATA", ""), "no @data"),
        (WEKA, "no rows"),
        (KEEL.replace("@outputs state", "@outputs class"), "'class'"),
    ],
    ids=range(7),
)
def test_faulty_arff(save, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(text))
