"""Reading for a fitted model."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from pump_table import pump_text, pumps
from tinyevo.data.batches import read_batches, read_rows
from tinyevo.data.dataset import load_dataset
from tinyevo.data.schema import learn_encoding


@pytest.fixture
def trained(save):
    """Trains on one text, and returns a function that reads another into raw values."""

    def train(text, **options):
        data = load_dataset(save(text, "train.csv"), **options)
        encoding = learn_encoding(data.X)

        def read(text, **arguments):
            read.batch = read_rows(save(text), encoding, data.decisions, **arguments)
            return encoding.raw(read.batch.X)

        read.data, read.encoding, read.expected = data, encoding, encoding.raw(data.X)
        return read

    return train


@pytest.mark.parametrize(
    "text",
    [
        pump_text(),
        pumps().iloc[:, ::-1].to_csv(sep=";", decimal=","),
        pumps().drop(columns="state").assign(note="1 or 2").to_csv(index=False),
        "Survey\n\n" + pumps().rename(columns=str.upper).to_csv(index=False),
        pump_text(word=str.upper),
        pump_text(" ", blank="?", header=False),
        pumps().iloc[:, :-1].to_csv(index=False, header=False),
    ],
    ids=["same", "reversed", "extra", "title", "capitals", "no header", "nor label"],
)
def test_other_forms_give_the_same_values(trained, any_length, text):
    read = trained(pump_text())
    np.testing.assert_array_equal(read(text), read.expected)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("trained_header", [True, False])
def test_each_row_alone(trained, header, trained_header):
    read = trained(pump_text(header=trained_header))
    for row in range(10):
        text = pumps().iloc[[row], :-1].to_csv(index=False, header=header)
        np.testing.assert_array_equal(read(text), read.expected[[row]])


def test_a_few_rows_of_words_without_a_header(trained):
    read = trained("big,red,ok\nsmall,red,bad\nbig,blue,ok\n" * 4)
    np.testing.assert_array_equal(read("big,red\n"), read.expected[:1])
    np.testing.assert_array_equal(read("big,red\nsmall,red\n"), read.expected[:2])


def test_no_kind_is_decided_anew(trained):
    read = trained("code,doors,n,y\n" + "01,2,1,a\n1,3,2,b\nx,5more,3,a\n" * 4)
    rows = "".join(f"01,3,{i:02}\n" for i in range(1, 21))
    assert read("code,doors,n\n" + rows).tolist() == [[0, 1, i] for i in range(1, 21)]
    assert read("code,doors,n\n1,2.0,\n")[0, :2].tolist() == [1, 0]
    with pytest.raises(ValueError, match="Row 2, column 'n': 'many' is not a number"):
        read("code,doors,n\n" + "1,2,many\n" * 9)


def test_saved_decisions_settle_what_is_ambiguous(trained):
    text = "n;day;on;y\n1,5;31/01/2024;true;a\n2,5;30/01/2024;false;b\n"
    read = trained(text, missing=["gone"])
    raw = read("n;day;on\n1.234;01/02/1970;TRUE\ngone;;0\n")
    np.testing.assert_array_equal(raw, [[1234, 31 * 86400, 1], [np.nan, np.nan, 0]])
    assert read("n,day,on\n1.234,1970-01-02,true\n").tolist() == [[1.234, 86400, 1]]
    with pytest.raises(ValueError, match="--decimal"):
        read('n,day,on\n"1,234",1970-01-02,true\n')


def test_rows_of_missing_values_are_kept(trained):
    read = trained("a,b,y\n1,2,u\n3,5,v\n")
    assert np.isnan(read("a,b\nNA,NA\n1,2\n?,\n\n3,4\n")).all(axis=1).tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("n_blank", [1, 300])
@pytest.mark.parametrize("blank", [",", " , ", '"",""'])
def test_blank_rows_keep_their_place_except_at_the_end(trained, any_length, blank, n_blank):
    read = trained("a,b,y\n1,p,u\n3,q,v\n")
    blanks, missing = f"{blank}\n" * n_blank, [[np.nan, np.nan]] * n_blank
    text = f"a,b\n{blanks}1,p\n{blanks}3,q\n{blanks}"
    np.testing.assert_array_equal(read(text, in_place=True), [*missing, [1, 0], *missing, [3, 1]])
    assert [note.partition(".")[0] for note in read.batch.notes] == ["Row 2 is blank"]
    assert read(text).tolist() == [[1, 0], [3, 1]]


def test_an_empty_line_is_a_row_only_in_a_table_of_one_column(trained):
    read = trained("a,y\n1,u\n3,v\n")
    for text, expected in [
        ('a\n1\n""\n3\n', [1, np.nan, 3]),
        ("a\n1\n\n3\n\n\n", [1, np.nan, 3]),
        ('a\n1\n""\n', [1, np.nan]),
        ("a,b\n1,2\n\n3,4\n", [1, 3]),
    ]:
        np.testing.assert_array_equal(read(text, in_place=True)[:, 0], expected)
    assert read.batch.notes[0].startswith("Row 3 is an empty line")


def test_booleans_of_another_language(trained):
    read = trained("on,y\ntrue,true\nfalse,false\n")
    assert read("on;y\nFAUX;VRAI\n", target="y", classes=(False, True)).tolist() == [[0]]
    assert read.batch.y.tolist() == [True]


def test_one_column(trained):
    read = trained("a;y\n1,5;u\n3,5;v\n")
    assert read("a\n1,5\n2,5\n").tolist() == [[1.5], [2.5]]
    assert read("a\n1\n2\n").tolist() == [[1], [2]]


@pytest.mark.filterwarnings("ignore:.*mostly none")
def test_labels_and_notes(trained, any_length):
    read = trained(pump_text())
    rows = "1,2,3,cork,USÉ\n1,2,3,felt,\n1,2,3,cork,new\n" * 20
    raw = read("tilt,flow,starts,seal,state\n" + rows, target="state", classes=("réglé", "usé"))
    assert read.batch.y.tolist() == ["usé", None, "new"] * 20
    assert raw[0, 3] == -1
    assert len(read.batch.notes) == 1 and "'cork'" in read.batch.notes[0]
    read(pumps().drop(columns="state").to_csv(), target="state")
    assert read.batch.y is None


@pytest.mark.parametrize(
    ("cells", "classes"), [(("0.0", "4"), (0, 4)), (("FALSE", "true"), (False, True))]
)
def test_labels_come_back_as_the_models(trained, cells, classes):
    read = trained("a,y\n1,u\n3,v\n")
    read(f"a,y\n1,{cells[0]}\n2,{cells[1]}\n", target="y", classes=classes)
    assert repr(tuple(read.batch.y)) == repr(classes)


def test_absent_columns(trained):
    read = trained(pump_text())
    text = pumps()[["flow", "seal"]].to_csv(index=False)
    with pytest.raises(ValueError, match="lacks: 'tilt', 'starts'"):
        read(text)
    np.testing.assert_array_equal(read(text, needed=(1, 3))[:, [1, 3]], read.expected[:, [1, 3]])
    with pytest.raises(ValueError, match=r"2 of them.*expects 4"):
        read("1,2\n3,4\n")
    with pytest.raises(ValueError, match="More than one column is named 'flow'"):
        read("tilt,flow,flow,starts,seal\n1,2,3,4,felt\n")


def test_model_fitted_on_an_array_goes_by_position(save):
    encoding = learn_encoding(np.eye(3))
    batch = read_rows(save("x1,x2,x3,class\n1,2,3,a\n"), encoding, needed=(1, 2))
    assert encoding.raw(batch.X)[0, 1:].tolist() == [2, 3]
    assert "by position" in batch.notes[0]


def test_a_question_mark_that_a_frame_had_as_a_category(save):
    X = pd.DataFrame({"job": ["?", "cook", "smith"] * 2, "age": [30, 40, 50] * 2})
    encoding = learn_encoding(X)
    batch = read_rows(save(X.to_csv(index=False)), encoding)
    np.testing.assert_array_equal(encoding.raw(batch.X), encoding.raw(X))


def test_builtin_set():
    data = load_dataset("iris")
    batch = read_rows("iris", learn_encoding(data.X), target="class", classes=sorted(set(data.y)))
    np.testing.assert_array_equal(batch.X, data.X)
    np.testing.assert_array_equal(batch.y, data.y)


@pytest.mark.parametrize(
    "decisions", [[1], {"columns": 3}, {"missing": [[]]}, {"decimal": "x"}, {"separator": "ab"}]
)
def test_damaged_decisions(save, decisions):
    with pytest.raises(ValueError):
        read_rows(save("1,2\n"), learn_encoding(np.eye(2)), decisions)


def test_memory_does_not_grow_with_the_file(trained, save, monkeypatch):
    monkeypatch.setattr("tinyevo.data.formats.records.BLOCK_BYTES", 1 << 16)
    read, peaks = trained(pump_text()), []
    for copies in (1000, 6000):
        path = save(pump_text() + pump_text(header=False) * copies)
        tracemalloc.start()
        n_rows = sum(len(batch.X) for batch in read_batches(path, read.encoding))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert n_rows == 30 * (copies + 1)
    assert peaks[1] < 1.5 * peaks[0]
