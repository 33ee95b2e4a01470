"""One small table with a column of each kind, for the tests of reading."""

import numpy as np
import pandas as pd

NAMES = ["tilt", "flow", "starts", "seal", "state"]
SMALL_BLOCKS = {
    "tinyevo.data.formats.records.BLOCK_BYTES": 200,
    "tinyevo.data.formats.survey.PART_BYTES": 200,
    "tinyevo.data.formats.records.BYTES_PER_COLUMN": 1,
    "tinyevo.data.formats.records.FOOTER_BYTES": 150,
    "tinyevo.data.formats.sheets.PIECE_CELLS": 1,
    "tinyevo.data.formats.sheets.LEAST_PIECE_ROWS": 3,
}


def pumps(n_rows=30):
    rng = np.random.RandomState(5)  # its numbers never change, and a fixture holds them
    table = pd.DataFrame(
        {
            "tilt": rng.normal(size=n_rows).round(2),
            "flow": rng.uniform(500, 20_000, n_rows).round(1),
            "starts": rng.randint(0, 90, n_rows),
            "seal": rng.choice(["None", "NA", "rubber", "felt"], n_rows),
            "state": rng.choice(["usé", "réglé"], n_rows),
        }
    )
    table.loc[4, "tilt"] = table.loc[9, "seal"] = np.nan
    return table


def pump_lines(separator=",", number=str, blank="", word=str, header=True, n_rows=30):
    def cell(value):
        if pd.isna(value):
            return blank
        return word(value) if isinstance(value, str) else number(value)

    rows = [NAMES] * header + list(pumps(n_rows).itertuples(index=False))
    return [separator.join(map(cell, row)) for row in rows]


def pump_text(*arguments, end="\n", **options):
    return "".join(line + end for line in pump_lines(*arguments, **options))


def assert_same(table, expected):
    pd.testing.assert_frame_equal(table, expected, check_exact=True)
