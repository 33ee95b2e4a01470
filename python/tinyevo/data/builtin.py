"""The built-in data sets. Each has its label in the last column, `class`."""

from importlib import import_module
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.messages import quoted

if TYPE_CHECKING:
    import pandas as pd

_STAND_IN = "a generated stand-in for a set that Garro et al. (2012) did not publish"

DESCRIPTIONS = {
    "iris": "Iris plants (R. A. Fisher), scikit-learn's copy",
    "wine": "Wine recognition (M. Forina et al.), scikit-learn's copy",
    "wisconsin": "Breast Cancer Wisconsin (W. Wolberg; UCI, CC BY 4.0)",
    "bupa": "Liver Disorders (R. Forsyth; UCI, CC BY 4.0); "
    "its class is the donor's train/test flag, not a diagnosis",
    "glass": "Glass Identification (B. German; UCI, CC BY 4.0)",
    "spiral": "the classic two spirals, generated",
    "synthetic1": _STAND_IN,
    "synthetic2": _STAND_IN,
    "objects": _STAND_IN,
}
BUILTIN_NAMES = tuple(DESCRIPTIONS)
STAND_INS = ("synthetic1", "synthetic2", "objects")
"""These share only their shape with the paper's sets: never compare their scores."""

_IRIS_COLUMNS = "sepal_length sepal_width petal_length petal_width"
_WINE_COLUMNS = (
    "alcohol malic_acid ash alcalinity_of_ash magnesium total_phenols flavanoids "
    "nonflavanoid_phenols proanthocyanins color_intensity hue od280_od315_of_diluted_wines proline"
)


def load_builtin(name: str) -> "pd.DataFrame":
    import pandas as pd

    match name:
        case "iris":
            return _from_scikit_learn(name, "iris.csv", _IRIS_COLUMNS.split())
        case "wine":
            return _from_scikit_learn(name, "wine_data.csv", _WINE_COLUMNS.split())
        case "wisconsin" | "bupa" | "glass":
            with (files(__package__) / "sets" / f"{name}.csv").open("rb") as file:
                return pd.read_csv(file)
        case "spiral":
            return _spiral()
        case "synthetic1":
            return _two_clouds()
        case "synthetic2":
            return _four_clouds()
        case "objects":
            return _objects()
    raise ValueError(f"{quoted(name)} is none of the built-in sets: {', '.join(BUILTIN_NAMES)}.")


def _table(X: NDArray[Any], y: Any, names: list[str] | None = None) -> "pd.DataFrame":
    import pandas as pd

    names = names or [f"x{i + 1}" for i in range(X.shape[1])]
    return pd.DataFrame({**dict(zip(names, X.T, strict=True)), "class": y})


def _from_scikit_learn(name: str, file_name: str, names: list[str]) -> "pd.DataFrame":
    """Reads the file behind `load_iris` or `load_wine`, since importing those takes a second."""
    spec = find_spec("sklearn")
    assert spec is not None and spec.origin is not None
    path = Path(spec.origin).parent / "datasets" / "data" / file_name
    if not path.is_file():  # scikit-learn does not promise to keep it there.
        loaded = getattr(import_module("sklearn.datasets"), f"load_{name}")()
        return _table(loaded.data, loaded.target_names[loaded.target], names)
    heading, *lines = path.read_text(encoding="utf-8").splitlines()
    values = np.loadtxt(lines, delimiter=",")
    classes = np.array(heading.split(",")[2:])
    return _table(values[:, :-1], classes[values[:, -1].astype(int)], names)


def _spiral() -> "pd.DataFrame":
    i = np.arange(97)
    angle, radius = i * np.pi / 16, 6.5 * (104 - i) / 104
    # Rounded, since the last digit of a sine differs between machines.
    arm = np.round(np.column_stack([radius * np.sin(angle), radius * np.cos(angle)]), 10)
    return _table(np.vstack([arm, -arm]) + 0.0, np.repeat([0, 1], 97))


def _clouds(centres: NDArray[Any], size: int, spread: float, seed: int) -> NDArray[np.float64]:
    # NumPy promises that RandomState's numbers never change; Generator's may.
    noise = np.random.RandomState(seed).normal(size=(len(centres) * size, centres.shape[1]))
    return np.round(np.repeat(centres, size, axis=0) + spread * noise, 4)


def _two_clouds() -> "pd.DataFrame":
    """Nearly separable by a line."""
    X = _clouds(np.array([[-1.0, -1.0], [1.0, 1.0]]), 150, 0.65, seed=1)
    return _table(X, np.repeat([0, 1], 150))


def _four_clouds() -> "pd.DataFrame":
    """Opposite corners share a class, so that no line separates them."""
    corners = np.array([[-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0], [1.0, -1.0]])
    X = _clouds(corners, 113, 0.55, seed=2)[1:-1]
    return _table(X, np.repeat([0, 1], 225))


def _objects() -> "pd.DataFrame":
    """Five compact classes in seven dimensions."""
    centres = np.random.RandomState(3).uniform(-1, 1, size=(5, 7))
    return _table(_clouds(centres, 20, 0.25, seed=4), np.repeat(np.arange(5), 20))
