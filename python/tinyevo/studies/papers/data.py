"""The papers' data sets. All are built in but pima, which has no clear licence."""

from collections.abc import Collection, Sequence
from pathlib import Path

from tinyevo.data.dataset import Dataset, load_dataset

_PIMA_SHAPE = (768, 8)


def load_sets(names: Sequence[str], folder: Path | None) -> dict[str, Dataset]:
    return {
        name: _load_pima(folder) if folder is not None and name == "pima" else load_dataset(name)
        for name in names
        if name != "pima" or folder is not None
    }


def notes_on(names: Collection[str]) -> list[str]:
    if "pima" in names:
        return []
    return [
        "pima was left out, because tinyevo may not ship it. To add it, put your copy of the Pima "
        "Indians Diabetes table (768 rows, the class last) in a folder as pima.csv, and run the "
        "same command with --data FOLDER. Finished runs are kept."
    ]


def _load_pima(folder: Path) -> Dataset:
    path = folder / "pima.csv"
    if not path.is_file():
        raise ValueError(f"--data must be a folder that holds pima.csv; there is no {str(path)!r}")
    pima = load_dataset(path)
    if pima.X.shape != _PIMA_SHAPE or len(set(pima.y)) != 2:
        raise ValueError(
            f"{str(path)!r} has {pima.X.shape[0]} rows, {pima.X.shape[1]} inputs and "
            f"{len(set(pima.y))} classes; the papers' table has 768, 8 and 2"
        )
    return pima
