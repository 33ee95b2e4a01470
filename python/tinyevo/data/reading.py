"""Reading a table from a file."""

from os import PathLike
from typing import Unpack

import pandas as pd

from tinyevo.data.options import ReadOptions


def read_table(path: str | PathLike[str], **options: Unpack[ReadOptions]) -> pd.DataFrame:
    table = pd.read_csv(
        path, sep=options.get("separator") or ",", keep_default_na=False, na_values=["", "?"]
    )
    return table.drop(columns=list(options.get("drop") or ()))
