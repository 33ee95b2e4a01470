"""One table, saved as text in the ways that people save it, reads alike or is refused by name."""

import bz2
import gzip
import lzma
import unicodedata
import warnings

import numpy as np
import pytest

from pump_table import NAMES, SMALL_BLOCKS, assert_same, pump_lines, pump_text, pumps
from tinyevo import read_table
from tinyevo.data import limits
from tinyevo.data.formats import open_source
from tinyevo.data.messages import TableWarning

pytestmark = [pytest.mark.usefixtures("any_length"), pytest.mark.filterwarnings("error")]

CLEAN = pump_text()


def comma(number):
    return str(number).replace(".", ",")


def grouped(thousands, decimal):
    return lambda number: f"{number:,}".translate(str.maketrans(",.", thousands + decimal))


def in_quotes(write):
    return lambda value: f'"{write(value)}"'


def with_line(number, line, **options):
    lines = pump_lines(**options)
    lines[number - 1] = line
    return "\n".join(lines) + "\n"


def with_inserted(number, line):
    return with_line(number, f"{line}\n{pump_lines()[number - 1]}")


SAME = {
    "clean": CLEAN,
    "windows": pump_text(end="\r\n"),
    "old mac": pump_text(end="\r"),
    "twice translated": pump_text(end="\r\r\n"),
    "no last newline": CLEAN.rstrip(),
    "dos end mark": CLEAN + "\x1a",
    "tabs": pump_text("\t"),
    "bars": pump_text("|"),
    "semicolons": pump_text(";"),
    "spaces": pump_text(" ", blank="?"),
    "aligned": pump_text(" ", "{:>10}".format, "    ?", "\t{:<8}".format),
    "spaces and decimal commas": pump_text(" ", comma, "?"),
    "padded": pump_text(" , "),
    "no-break padding": pump_text(word="{}\xa0".format),
    "all quoted": pump_text(", ", in_quotes(str), '""', in_quotes(str)),
    "decimal commas": pump_text(";", comma),
    "quoted decimal commas": pump_text(",", in_quotes(comma)),
    "thousands commas": pump_text(",", in_quotes(grouped(",", "."))),
    "thousands points": pump_text(";", grouped(".", ",")),
    "thousands spaces": pump_text(";", grouped("\u202f", ",")),
    "swiss": pump_text(";", grouped("’", ".")),
    "minus signs": pump_text(number=lambda x: str(x).replace("-", "−")),
    "accounts": pump_text(number=lambda x: f"(${-x})" if x < 0 else f"${x}"),
    "exponents": pump_text(number="{:E}".format),
    "plus signs": pump_text(number="{:+}".format),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "errors": pump_text(blank="#DIV/0!"),
    "german errors": pump_text(";", comma, "#WERT!"),
    "title": "Pump survey, hall 2\n\n" + CLEAN,
    "padded title": "Pump survey,,,,\n,,,,\n" + CLEAN + ",,,,\n,,,,\n",
    "details": "Exported,2024-03-01,,,\nRows,30,,,\nBy,Ann Lee,,,\n" + CLEAN,
    "many details": "".join(f"setting {i}: on\n" for i in range(50)) + CLEAN,
    "comments": "# pumps, by hand\n# tilt: degrees\n" + with_inserted(7, "# second day"),
    "group names": "sensor,sensor,log,log,log\n" + CLEAN,
    "excel hint": "sep=;\n" + pump_text(";"),
    "blank rows": "\n\n" + with_inserted(9, "\n  \n,,,,") + "\n",
    "one blank row of separators": with_inserted(9, ",,,,"),
    "empty last column": pump_text(end=",\n"),
    "empty first column": "".join(f",{line}\n" for line in pump_lines()),
    "rows end in a separator": ",".join(NAMES) + "\n" + pump_text(end=",\n", header=False),
    "header ends in a separator": with_line(1, ",".join(NAMES) + ","),
    "one row ends in a separator": with_line(2, pump_lines()[1] + ","),
    "numpy": "# " + pump_text(" ", blank="?"),
}


@pytest.mark.parametrize("form", SAME)
def test_same_table(save, form):
    assert_same(read_table(save(SAME[form])), pumps())


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (with_inserted(2, "deg,l/h,,,"), "row 2, taken for units"),
        (with_inserted(2, "-,-,-,,"), "row 2, taken for units"),
        (with_inserted(2, "----,----,---,---,---"), "row 2"),
        (CLEAN + "\nSource: the night shift\n", "below the table"),
        (CLEAN + "Total,9.5,300,,\n", "below the table, from 'Total"),
        (pumps().to_csv(), "'x0': it numbers the rows"),
        (pumps().to_csv(index_label=False), "'x0': it numbers the rows"),
    ],
)
def test_rows_and_columns_that_are_no_data_are_told(save, text, warning):
    with pytest.warns(TableWarning, match=warning):
        assert_same(read_table(save(text)), pumps())


@pytest.mark.parametrize("title", ["", "Pump survey\n\n", "# from the log\n"])
@pytest.mark.parametrize(("separator", "number"), [(",", str), (" ", str), (";", comma)])
def test_no_header(save, title, separator, number):
    table = read_table(save(title + pump_text(separator, number, "?", header=False)))
    assert_same(table, pumps().set_axis(["x0", "x1", "x2", "x3", "x4"], axis=1))


@pytest.mark.parametrize(
    "names",
    [
        ["0", "1", "2", "3"],
        ["400", "410", "420", "state"],
        ["1", "2", "3", "kind"],
        ["7", "3", "2", "class"],
        ["NA", "-", "x", "y"],
        ["# of pumps", "a b", "=1+1", "温度"],
    ],
)
def test_unusual_names_are_kept(save, names):
    rows = np.random.default_rng(0).uniform(0, 9, (20, 3)).round(2)
    lines = [",".join(names), *(f"{a},{b},{c},{'uv'[i % 2]}" for i, (a, b, c) in enumerate(rows))]
    table = read_table(save("\n".join(lines)))
    assert (list(table.columns), len(table)) == (names, 20)


@pytest.mark.parametrize("first", ["0,1,2,u", "1,2,3,rare", "?,?,3,u", "?,?,?,u"])
def test_an_unusual_first_row_is_data(save, first):
    rows = [f"{i % 4},{i % 5},{i % 3},{'uv'[i % 2]}" for i in range(20)]
    assert len(read_table(save("\n".join([first, *rows])))) == 21


def test_levels_in_the_first_row_are_no_names(save):
    assert len(read_table(save("5more,more,0\n2,2,1\n3,4,0\n4,2,1\n" * 5))) == 20


@pytest.mark.parametrize("header", ["", "size,colour,state\n"])
def test_table_of_words(save, header):
    assert len(read_table(save(header + "big,red,ok\nsmall,red,bad\nbig,blue,ok\n" * 4))) == 12


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "utf-16-le", "cp1252"])
def test_encodings(save, encoding):
    assert_same(read_table(save(pump_text(end="\r\n"), encoding=encoding)), pumps())


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_accent_comes_late(save, encoding):
    table = read_table(save("a,b\n" + "1.5,plain\n" * 500 + "2.5,café\n", encoding=encoding))
    assert table["b"].iloc[-1] == "café"


@pytest.mark.parametrize(("word", "encoding"), [("исправен", "cp1251"), ("正常", "gbk")])
def test_another_code_page_is_asked_for(save, word, encoding):
    path = save("a,b\n" + f"1.5,{word}\n" * 5, encoding=encoding)
    with pytest.raises(ValueError, match="--encoding"):
        read_table(path)
    assert read_table(path, encoding=encoding)["b"][0] == word


def test_mixed_encodings_are_refused(save):
    with pytest.raises(ValueError, match="--encoding"):
        read_table(save(CLEAN.encode() + "1,2,3,felt,usé\n".encode("cp1252")))


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed(save, pack):
    packed = pack(pump_text(";", comma).encode("cp1252"))
    assert_same(read_table(save(packed, "any name")), pumps())
    with pytest.raises(ValueError, match="damaged or cut short"):
        read_table(save(packed[:-20]))


def test_quoted_cells_hold_anything(save):
    cells = ["a, b", 'say "hi"', "two\nlines", "semi;colon", "#1"] * 8
    expected = pumps(40).assign(seal=cells)
    assert_same(read_table(save(expected.to_csv(index=False))), expected)


def test_inch_marks_are_no_quotes(save):
    table = read_table(save("size,pipe,state\n" + '1.5,2" steel,ok\n2.5,copper,bad\n' * 21))
    assert table["pipe"].tolist() == ['2" steel', "copper"] * 21


@pytest.mark.parametrize("row", [2, 3, 8, 17, 31])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1.5,2.5,3,felt,usé,7", "has 6 cells"),
        ("1.5,2.5,3,felt,usé,7,8", "has 7 cells"),
        ("1.5,2.5,felt,usé", "has 4 cells"),
        ("1.5", "has 1 cell"),
        ("#15,2.5,felt,usé", "has 4 cells"),
        ('1.5,2.5,3,"felt,usé', "quote|cells"),
        ("1.5,jammed,3,felt,usé", "column 'flow': 'jammed' is not a number"),
        ("jammed,2.5,3,felt,usé", "column 'tilt': 'jammed' is not a number"),
        ('1.5,"2,5",3,felt,usé', "column 'flow'.*decimal mark"),
        ('1.5,"12,34.5",3,felt,usé', "column 'flow'"),
        ("1.5,2.5,1_000,felt,usé", "column 'starts'"),
        ("1.5,inf,3,felt,usé", "column 'flow'"),
        ("1.5,1e999,3,felt,usé", "column 'flow'.*infinite"),
    ],
)
def test_faulty_row_is_named(save, row, line, message):
    with pytest.raises(ValueError, match=rf"table.csv: Row {row}\b.*({message})"):
        read_table(save(with_line(row, line)))


def test_a_short_row_and_a_long_one_do_not_cancel(save):
    lines = pump_lines()
    lines[5], lines[6] = "1.5,2.5,felt,usé", "1.5,2.5,3,4,felt,usé"
    with pytest.raises(ValueError, match="Row 6 has 4 cells"):
        read_table(save("\n".join(lines)))


def test_an_open_quote_in_the_header_swallows_no_table(save):
    with pytest.raises(ValueError, match="quote"):
        read_table(save('"' + CLEAN))


def test_two_stray_quotes_swallow_no_rows(save):
    lines = pump_lines()
    lines[5], lines[8] = '1.5,2.5,3,"felt,usé', '1.5,2.5,3,felt",usé'
    with pytest.raises(ValueError, match="Row 6 has a quote"):
        read_table(save("\n".join(lines)))


def test_rows_are_numbered_as_in_the_file(save):
    with pytest.raises(ValueError, match="Row 23,"):
        read_table(save("Title\n\n" + with_line(20, "\n1.5,jammed,3,felt,usé")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("\n ,\n", "empty"),
        ("a,b,c\n", "no rows"),
        (CLEAN + CLEAN, "Row 32, column 'tilt'"),
        ("a,b\n" + "x,y\nz,w\n" * 20 + "a,b\nx,y\n", "Row 42 repeats the header"),
        (with_line(1, "tilt,flow,tilt,seal,state"), "Columns 1 and 3 are both named 'tilt'"),
        (with_line(1, "tilt,flow,seal,state"), "Row 1 has 4 column names"),
        (with_line(1, "tilt,flow,state"), "Row 1 has 3 column names"),
        (with_line(1, "tilt,flow,starts,seal,state,more"), "Row 1 has 6 column names"),
        ('[{"a": 1, "b": 2}]', "no table"),
        ("<html><table><tr><td>1", "no table"),
        (bytes(range(256)) * 9, "table"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faulty_file(save, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(text))


def test_options_override(save):
    path = save("junk:1:2\na:b:c\n1,500:7:x\n2,250:8:y\n")
    table = read_table(path, separator=":", decimal=",", header=2, drop="b")
    assert table.to_dict("list") == {"a": [1.5, 2.25], "c": ["x", "y"]}
    assert list(read_table(save("5,3\n1,2\n4,4\n"), header=True).columns) == ["5", "3"]
    assert len(read_table(save("a,b\nx,y\nx,y\n"), header=False)) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"separator": "ab"}, "'ab'"),
        ({"decimal": ";"}, "';'"),
        ({"encoding": "hex"}, "'hex'"),
        ({"encoding": "ascii"}, "Line 2 is not ascii"),
        ({"header": 0}, "'0'"),
        ({"header": 99}, "Row 99"),
        ({"sheet": "one"}, "no workbook"),
        ({"date_format": "dmy"}, "'dmy'"),
        ({"kinds": {"tilt": "text"}}, "'text'"),
        ({"drop": ["tlit"]}, "no column 'tlit'.*'tilt'"),
        ({"drop": ["tilt"], "keep": ["tilt"]}, "both"),
    ],
)
def test_bad_option(save, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(CLEAN), **options)


def test_paths(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(ValueError, match="folder"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("limit", "value", "unit"),
    [
        ("MAX_ROWS", 20, "rows"),
        ("MAX_COLUMNS", 4, "columns"),
        ("MAX_CELLS", 100, "cells"),
        ("MAX_TEXT_BYTES", 300, "bytes"),
    ],
)
def test_limits(save, monkeypatch, limit, value, unit):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(ValueError, match=f"{unit}; the limit is {value}|limit of {value} {unit}"):
        read_table(save(CLEAN))


@pytest.mark.parametrize(
    ("unit", "message"), [(b"\0", "empty bytes"), (b"7", "A line is over"), (b"\n", "limit|empty")]
)
def test_bomb_is_refused_before_it_is_unpacked(save, unit, message):
    # The last member is damaged: had it been reached, the message would say so.
    bomb = gzip.compress(unit * (1 << 22)) * 2500 + b"\x1f\x8b damaged"
    with pytest.raises(ValueError, match=message):
        read_table(save(bomb))


@pytest.mark.parametrize(
    ("edit", "is_at_once"),
    [
        pytest.param(lambda text: text, True, id="plain"),
        pytest.param(lambda text: text.replace(b"\n", b"\r\n") + b"\r\n", True, id="Windows"),
        pytest.param(lambda text: b"Pump survey\n\n" + text.rstrip(), True, id="title"),
        pytest.param(lambda text: text + b"\nSource: the depot\n", False, id="footer"),
        pytest.param(lambda text: text[:-1] + b"\0\n", False, id="padding"),
        pytest.param(lambda text: text.decode().encode("cp1252"), False, id="code page"),
    ],
)
def test_a_long_file_is_read_at_once_if_it_is_plain(save, monkeypatch, edit, is_at_once):
    for name, value in SMALL_BLOCKS.items():
        monkeypatch.setattr(name, value)
    path = save(edit(pump_text().encode()))
    assert (len(list(open_source(path, {}).blocks((), None))) == 1) == is_at_once
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        assert_same(read_table(path), pumps())
