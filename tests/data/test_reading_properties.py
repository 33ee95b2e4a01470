"""Any table survives being saved, and no bytes give anything but a table or a ValueError.

For a longer run: pytest tests/data/test_reading_properties.py --hypothesis-profile=fuzz
"""

import csv
import io
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pump_table import SMALL_BLOCKS, pump_text, pumps
from tinyevo import read_table
from tinyevo.data.batches import read_rows
from tinyevo.data.dataset import load_dataset
from tinyevo.data.numerals import parse_number
from tinyevo.data.schema import learn_encoding

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.filterwarnings("ignore::tinyevo.data.messages.TableWarning"),
]

ENCODING = learn_encoding(pumps().drop(columns="state"))
ARFF = """@relation r\n@attribute tilt real\n@attribute flow real\n@attribute starts integer
@attribute seal {felt,'NA'}\n@attribute state string\n@outputs state\n@data\n{0 1, 3 'NA'}\n"""
TEXTS = [
    pump_text(),
    pump_text(";", word='"{}"'.format),
    pump_text(" ", blank="?", header=False),
    ARFF + pump_text(header=False, n_rows=12),
    "id,day,on,y\n" + "".join(f"{i},{i}/01/2024 10:00,true,{i % 2}\n" for i in range(1, 20)),
]
PIECES = [*",;\t| \"'\n\r#%{}@\\?.-e0\0é\ufeff", "\r\n", '""', "1,234", "9" * 30, "inf", "\n\n"]
PIECES += ["2024-01-31", "0001-01-01T00:00+23:59", "true", "Total", "sep=", "٣", "²"]
EDITS = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 12),
        st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=2),
    ),
    max_size=5,
)


@contextmanager
def saved(content):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        path.write_bytes(content)
        yield path


@contextmanager
def small_blocks():
    with ExitStack() as stack:
        for name, value in SMALL_BLOCKS.items():
            stack.enter_context(patch(name, value))
        yield


def edited(content, edits):
    for share, n_cut, piece in edits:
        at = int(share * len(content))
        content = content[:at] + piece + content[at + n_cut :]
    return content


def read_every_way(path):
    """The table, or None if it is refused."""
    with suppress(ValueError):
        load_dataset(path)
    with suppress(ValueError):
        assert not np.isinf(ENCODING.raw(read_rows(path, ENCODING, target="state").X)).any()
    try:
        return read_table(path)
    except ValueError as error:
        assert type(error.__context__) is ValueError, "a library's own words reached the user"
        return None


@st.composite
def tables(draw):
    n_rows = draw(st.integers(2, 8))
    # A cell with line breaks and separators too can look like whole rows, and is then refused.
    texts = st.text("ab ,;|\t\"'é温#", max_size=5) | st.text('ab "\n', max_size=5)
    words = texts.map("w{}x".format)
    columns = {}
    for position in range(draw(st.integers(2, 5))):
        cells = draw(
            st.sampled_from(
                [
                    st.floats(-1e6, 1e6).map(lambda x: round(x, 1) + 0.25),
                    st.integers(-(10**9), 10**9).map(lambda n: 2 * n),
                    words,
                ]
            )
        )
        columns[f"c{position}"] = draw(st.lists(cells, min_size=n_rows, max_size=n_rows))
    return pd.DataFrame(columns)


@given(
    tables(),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", ".")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_saved_table_is_read_back(table, marks, encoding, quoting, end):
    table = pd.concat([table, table], ignore_index=True).round(2)
    text = table.to_csv(
        index=False, sep=marks[0], decimal=marks[1], quoting=quoting, lineterminator=end
    )
    words = {name: "category" for name in table if table[name].dtype.kind not in "if"}
    with saved(text.encode(encoding)) as path:
        assert read_table(path, kinds=words).to_dict("list") == table.to_dict("list")


@given(st.floats(-1e15, 1e15), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_written_number_is_read_back(number, marks):
    text = f"{number:,.4f}".translate(str.maketrans(",.", marks))
    assert parse_number(text, marks[1]) == float(f"{number:.4f}")


@given(st.sampled_from(TEXTS), EDITS)
def test_damaged_text_reads_alike_in_blocks_of_any_size(text, edits):
    with saved(edited(text.encode(), edits)) as path:
        whole = read_every_way(path)
        with small_blocks():
            in_blocks = read_every_way(path)
    if whole is not None and in_blocks is not None:
        pd.testing.assert_frame_equal(whole, in_blocks)


@given(st.lists(st.sampled_from([*PIECES, "a", "b", "1", "2", ",", "\n"]), max_size=25))
def test_any_text(pieces):
    with saved("".join(pieces).encode()) as path:
        table = read_every_way(path)
    assert table is None or not table.empty


def as_bytes(write):
    file = io.BytesIO()
    write(file, index=False)
    return file.getvalue()


@given(st.sampled_from([as_bytes(pumps().to_excel), as_bytes(pumps().to_parquet)]), EDITS)
def test_damaged_binary_file(content, edits):
    with saved(edited(content, [(at, len(piece), piece) for at, _, piece in edits])) as path:
        table = read_every_way(path)
    assert table is None or not table.empty
