"""What a file's column is taken to be."""

import warnings

import numpy as np
import pandas as pd
import pytest

from tinyevo import read_table
from tinyevo.data.messages import TableWarning
from tinyevo.data.numerals import parse_number

pytestmark = pytest.mark.filterwarnings("error")

MEASURED = [f"{i * 7 % 31}.5" for i in range(30)]


@pytest.fixture
def column(save):
    def read(cells, separator="\t", name="v", **options):
        rows = [f"{cell}{separator}{'ab'[i % 2]}" for i, cell in enumerate(cells)]
        table = read_table(save("\n".join([f"{name}{separator}label", *rows])), **options)
        assert len(table) == len(cells)
        return table.get(name)

    return read


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("1,234,567.5", ".", 1234567.5),
        ("12,34,567", ".", 1234567),
        ("1 234,5", ",", 1234.5),
        ("−.5", ".", -0.5),
        ("12.5-", ".", -12.5),
        ("-$3", ".", -3),
        ("3,5 €", ",", 3.5),
        ("7.1%", ".", 0.071),
        ("１２．５", ".", 12.5),
        ("1,5E-3", ",", 0.0015),
        ("1:30:05", ".", 5405),
        *((cell, ".", None) for cell in ["1,23", "0,123", "1.2.3", "1 2", "10²", "--1", "(1", "."]),
    ],
)
def test_numerals(cell, decimal, value):
    assert parse_number(cell, decimal) == value


@pytest.mark.parametrize("mark", ["", "?", "NA", "n/a", "-", "—", "NaN", "null", "None", "#N/A"])
@pytest.mark.parametrize("n_before", [30, 1200])
def test_missing_among_numbers(column, any_length, mark, n_before):
    values = column(MEASURED * (n_before // 30) + [mark])
    assert values.dtype == float
    assert np.flatnonzero(values.isna()).tolist() == [n_before]


def test_in_text_only_some_marks_are_missing(column):
    values = column(["None", "NA", "-", "null", "tin", "?", "", "#REF!"] * 2)
    assert values.fillna("gone").tolist()[:8] == ["None", "NA", "-", "null", "tin", *["gone"] * 3]


@pytest.mark.parametrize(
    "cells",
    [
        ["2", "3", "4", "5more"] * 3,
        ["2", "3", "4"] * 500 + ["5more"] * 3,
        ["1.50", "2.0"] * 600 + ["big"] * 30,
        ["01", "02", "10"] * 5,
        ["other"] + ["01", "1"] * 200 + ["other"] * 2,
        [f"{i % 60 * 1500:05}" for i in range(200)],
        ["A11", "A12", "7"] * 5,
        ["1.2.3", "1.2.10"] * 5,
        ["10-19", "20-29"] * 5,
        ["+", "-"] * 5,
        [f"PC {i % 20}" if i % 3 else str(1000 + i % 50) for i in range(200)],
    ],
    ids=lambda cells: cells[-1],
)
def test_categories_keep_their_spelling(column, any_length, cells):
    assert column(cells).tolist() == cells


@pytest.mark.parametrize(
    ("cells", "row"),
    [
        (MEASURED * 50 + ["broken"], "1,502"),
        (MEASURED + ["broken"] * 3, 32),
        (MEASURED + ["<0.1"] * 40, 32),
        (["1", "2", "3"] * 20 + ["l"], 62),
        ([f"{cell} kg" for cell in MEASURED], 2),
        (["5%", "7%", "9"], 4),
        (["$5", "$7", "€9"], 4),
        (["2024-01-31", "2024-02-01", "2024-02-30"], 4),
        (["31/01/2024", "01/02/2024", "02/13/2024"], 4),
    ],
    ids=lambda value: str(value[-1]) if isinstance(value, list) else "",
)
def test_stray_cell_is_an_error(column, any_length, cells, row):
    with pytest.raises(ValueError, match=f"Row {row}, column 'v'"):
        column(cells)


def test_overrides(column):
    assert column([*MEASURED, "broken"], missing=["broken"]).isna().sum() == 1
    assert column(["1.5", "-999", "-999.0"], missing=["-999"]).isna().sum() == 2
    assert column(["1.50", "2"], kinds={"v": "category"}).tolist() == ["1.50", "2"]
    assert column(["01", "07"], kinds={"V": "number"}).tolist() == [1, 7]
    assert column(["Yes", "0"], kinds={"v": "boolean"}).tolist() == [True, False]
    days = column(["20240131", "20240201"], kinds={"v": "date"}, date_format="%Y%m%d")
    assert days[0] == pd.Timestamp(2024, 1, 31)


@pytest.mark.parametrize("n_before", [1, 1200])
@pytest.mark.parametrize(("cell", "separator"), [("1,234", "\t"), ("1,234", ";"), ("1.234", ";")])
def test_number_that_could_be_either(column, any_length, cell, separator, n_before):
    cells = ["987"] * n_before + [cell]
    with pytest.raises(ValueError, match=rf"Row {n_before + 2:,},.*could be.*--decimal"):
        column(cells, separator)
    values = {column(cells, separator, decimal=mark).iloc[-1] for mark in ".,"}
    assert values == {1.234, 1234}


@pytest.mark.parametrize(("late", "value"), [("0,5", 1234), ("0.5", 1.234)])
@pytest.mark.parametrize("separator", ["\t", ";"])
def test_a_late_cell_settles_the_mark_for_every_column(save, any_length, separator, late, value):
    text = "a;b;c\n" + "1.234;7;x\n" * 1200 + f"1.234;{late};y\n"
    table = read_table(save(text.replace(";", separator)))
    assert set(table["a"]) == {value}
    assert table["b"].iloc[-1] == 0.5


@pytest.mark.parametrize(
    "written",
    [
        "2024-01-31T13:05:00",
        "2024-01-31 15:05+02:00",
        "2024/1/31 13:05",
        "31.01.2024 13:05:00",
        "1/31/24 1:05 PM",
        "31-Jan-2024 13:05",
        "January 31, 2024 1:05pm",
        "Wed, 31 Jan 2024 13:05:00 GMT",
    ],
)
def test_dates(column, written):
    values = column([written, "NA", written])
    assert values[0] == pd.Timestamp(2024, 1, 31, 13, 5)
    assert pd.isna(values[1])


def test_day_or_month_first(column):
    with pytest.raises(ValueError, match=r"Row 3.*'01/02/2024'.*--date-format"):
        column(["01/01/2024", "01/02/2024"])
    assert column(["01/02/2024"], date_format="%m/%d/%Y")[0].month == 1
    assert column(["01/02/2024", "13/02/2024"])[0].month == 2


def test_booleans(column):
    assert column(["TRUE", "false", "True"]).tolist() == [True, False, True]
    assert column(["TRUE", "", "False"]).dtype == "boolean"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("v", range(1, 21)),
        ("v", range(500, 520)),
        ("v", [i * 7 % 20 for i in range(20)]),
        ("PassengerId", [i * i for i in range(20)]),
        ("id", range(1, 4)),
        ("v", [f"P-{i}" for i in range(20)]),
    ],
)
def test_identifiers_are_left_out_unless_kept(column, name, cells):
    with pytest.warns(TableWarning, match=f"Left out '{name}'"):
        assert column(cells, name=name) is None
    assert column(cells, name=name, keep=[name]).tolist() == list(cells)


@pytest.mark.parametrize(
    ("name", "cells"),
    [("acid", [i * i for i in range(20)]), ("site_id", [1, 2] * 10), ("v", [1, 2, 3])],
)
def test_measurements_are_no_identifiers(column, name, cells):
    assert column(cells, name=name).tolist() == cells


def test_spellings_are_joined_and_told(column):
    cells = ["Yes", "Yes", "yes ", "YES.", "not now", "Not  now", "not now"]
    with pytest.warns(TableWarning, match="differ only in case or spacing"):
        assert set(column(cells)) == {"Yes", "not now"}
    assert column(cells, kinds={"v": "category"}).nunique() == 5


def test_short_codes_stay_apart_and_are_told(column):
    with pytest.warns(TableWarning, match="stay apart"):
        assert column(["AA", "Aa", "aa"] * 4).nunique() == 3
    with pytest.warns(TableWarning, match="read 'm' as 'M'"):
        assert column(["M", "F"] * 10 + ["m"]).nunique() == 2


@pytest.mark.parametrize("words", ["WAHR FALSCH", "VRAI FAUX", "VERDADERO FALSO", "ИСТИНА ЛОЖЬ"])
def test_booleans_of_other_languages(column, words):
    assert column(words.split() * 2).tolist() == [True, False] * 2
    assert column(words.lower().split() * 2).tolist() == words.lower().split() * 2


STAMPS = pd.Series(pd.date_range("2024-01-31 13:05", periods=1200, freq="61s").as_unit("us"))


@pytest.mark.parametrize("last", ["", "NA", " ", "31 Jan 2024 13:05", "2024-01-31T15:05+02:00"])
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ"])
def test_a_long_column_of_timestamps(column, any_length, form, last):
    values = column([*STAMPS.dt.strftime(form), last])
    assert values[:-1].tolist() == STAMPS.tolist()
    assert values.iloc[-1] == STAMPS[0] if len(last) > 2 else pd.isna(values.iloc[-1])


@pytest.mark.parametrize("stray", ["2024-02-30", "2024", "today"])
def test_a_late_stray_among_timestamps(column, any_length, stray):
    with pytest.raises(ValueError, match=f"Row 1,202, column 'v': '{stray}' is not a date"):
        column([*STAMPS.astype(str), stray])


@pytest.mark.parametrize("form", ["p{}", "part-{}", "batch of spring/{}/first drawing"])
def test_late_rows_decide_whether_text_names_the_rows(column, any_length, form):
    names = [form.format(i) for i in range(1100)]
    with pytest.warns(TableWarning, match="Left out 'v'"):
        assert column(names + names[:100]) is None
    assert column(names + names[:200]).tolist() == names + names[:200]


@pytest.mark.parametrize(
    ("cell", "read"), [("", "gone"), ("?", "gone"), ("tin ", "tin"), ("TIN", "tin")]
)
def test_a_long_column_of_words_with_one_to_mend(column, any_length, cell, read):
    words = ["tin", "émail"] * 50
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        assert column([*words, cell, *words]).fillna("gone").tolist() == [*words, read, *words]


def test_words_keep_their_rows_across_the_chunks_of_a_long_file(save):
    cells = ["tin", "", "émail"] * 300_000 + [f"alloy {i}" for i in range(300)] + ["?", "tin"]
    table = read_table(save("v,w\n" + "".join(f"{cell},1.5\n" for cell in cells)))
    assert table["v"].fillna("").tolist() == [cell.strip("?") for cell in cells]


def test_codes_far_below_the_last_word_keep_their_zeros(save):
    # pandas decides a column's type for each chunk of a long file.
    cells = ["other"] * 1000 + ["01", "02"] * 500_000
    table = read_table(save("v,w\n" + "".join(f"{cell},1.5\n" for cell in cells)))
    assert table["v"].tolist() == cells
