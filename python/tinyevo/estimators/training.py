"""From what the user passes to `fit` to checked, numbered and weighted rows."""

import secrets
import warnings
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from tinyevo import _core
from tinyevo.data.encoding import Encoding, Raw, RawColumns
from tinyevo.data.frames import as_table
from tinyevo.data.messages import TableWarning, listed
from tinyevo.data.scaling import Scaling
from tinyevo.data.schema import learn_encoding
from tinyevo.data.splits import group_codes
from tinyevo.estimators.labels import as_counts, as_labels, as_weights, number_labels

RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None

_NEGLIGIBLE = 0.001


@dataclass(frozen=True)
class TrainingSet:
    """Rows ready for a method. `labels` index `classes`, and every weight is positive.

    The last `n_validation` rows are those given as X_val. `raw` may be the caller's own array,
    or a frame's own columns. `counts` are the sample weights, if those could be numbers of rows.
    """

    encoding: Encoding
    raw: Raw | RawColumns
    classes: NDArray[Any]
    labels: NDArray[np.uint32]
    weights: NDArray[np.float64]
    n_validation: int
    target: str | None
    counts: NDArray[np.float64] | None = None
    groups: NDArray[np.intp] | None = None

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    def inputs(self) -> NDArray[np.float32]:
        """The rows as a network sees them."""
        return self.encoding.encoder.encode(self.raw)

    def core_rows(self) -> _core.Rows:
        return _core.Rows(
            self.encoding.encoder, self.raw, self.labels, self.weights, self.n_classes
        )

    def raw_column(self, index: int) -> NDArray[Any]:
        return self.raw[index] if isinstance(self.raw, list) else self.raw[:, index]

    def take(self, rows: NDArray[Any] | slice) -> "TrainingSet":
        raw = [c[rows] for c in self.raw] if isinstance(self.raw, list) else self.raw[rows]
        others = {name: getattr(self, name) for name in ("labels", "weights", "counts", "groups")}
        return replace(self, raw=raw, **{n: c[rows] for n, c in others.items() if c is not None})

    def without_validation(self) -> "TrainingSet":
        return replace(self.take(slice(len(self.labels) - self.n_validation)), n_validation=0)


def prepare(
    X: Any,
    y: Any,
    sample_weight: Any,
    class_weight: Any,
    scaling: Scaling,
    X_val: Any = None,
    y_val: Any = None,
    groups: Any = None,
) -> TrainingSet:
    """Check the arguments of `fit`, and learn the encoding from the rows of X that have weight.

    Labels and weights are matched to rows by position, as everywhere in scikit-learn.
    """
    if (X_val is None) != (y_val is None):
        raise ValueError("give both X_val and y_val, or neither")
    X = _with_rows(X, "X")
    n_rows = len(X)
    values = as_labels(y, n_rows)
    weights = as_weights(sample_weight, n_rows)
    if X_val is not None:
        X_val = _with_rows(X_val, "X_val")
        extra = as_labels(y_val, len(X_val), "y_val")
        values = _joined_labels(values, extra)
        weights = np.concatenate([weights, np.full(len(extra), weights[weights > 0].mean())])
    classes, labels = number_labels(values)
    if X_val is not None and (new := classes[np.setdiff1d(labels, labels[:n_rows])].tolist()):
        warnings.warn(f"y_val holds {listed(new)}, which y does not.", TableWarning, stacklevel=4)
    if class_weight is not None:
        weights = weights * _class_weights(class_weight, classes, labels, weights)[labels]
    kept = weights > 0
    _check_two_classes(classes, labels[:n_rows][kept[:n_rows]])

    encoding = learn_encoding(X, scaling, None if kept.all() else np.flatnonzero(kept[:n_rows]))
    if weights.min() < weights.max():
        kept &= _classes_that_count(classes, labels, weights, weights[:n_rows].mean())[labels]
    if X_val is None:
        raw = encoding.raw(X, needed=range(len(encoding.columns)))
    else:
        raw = cast(Raw, np.concatenate([encoding.raw(X), encoding.raw(X_val)]))
    name = getattr(y, "name", None)
    data = TrainingSet(
        encoding,
        raw,
        classes,
        labels,
        weights,
        n_validation=int(kept[n_rows:].sum()),
        target=name if isinstance(name, str) and name else None,
        counts=as_counts(sample_weight) if X_val is None else None,
        groups=None if groups is None else group_codes(groups, n_rows, fewest=2),
    )
    if data.groups is not None:
        _check_groups(data, data.groups)
    return data if kept.all() else data.take(kept)


def draw_seed(random_state: RandomState) -> int:
    """The seed of one fit. None draws from the system, and leaves NumPy's global state alone."""
    if random_state is None:
        return secrets.randbits(32)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4), "little")
    if isinstance(random_state, Integral) and 0 <= random_state < 2**64:
        return int(random_state)
    raise ValueError(
        "random_state must be None, a whole number from 0 to 2**64 - 1, or a NumPy generator; "
        f"got {random_state!r}"
    )


def _with_rows(X: Any, name: str) -> Any:
    table = as_table(X)
    if len(table) == 0:
        raise ValueError(f"{name} has no rows; got shape {table.shape}")
    return table


def _joined_labels(values: NDArray[Any], extra: NDArray[Any]) -> NDArray[Any]:
    """The labels of y and then of y_val, in the type of y's where that changes none."""
    kinds = {values.dtype.kind, extra.dtype.kind}
    if len(kinds) > 1 and not kinds <= set("biuf"):
        return np.concatenate([values, extra], dtype=object)
    if len(kinds) > 1 and np.isin(extra, values).all():
        extra = extra.astype(values.dtype)
    return np.concatenate([values, extra])


def _check_groups(data: TrainingSet, groups: NDArray[np.intp]) -> None:
    pairs = np.unique(groups * data.n_classes + data.labels)
    n_groups = np.bincount(pairs % data.n_classes, minlength=data.n_classes)
    if alone := data.classes[n_groups == 1].tolist():
        warnings.warn(
            f"All rows of {listed(alone)} lie in one group, so nothing shows how to tell such a "
            "class in other groups, and the network may be poor.",
            TableWarning,
            stacklevel=5,
        )


def _class_weights(
    class_weight: Any,
    classes: NDArray[Any],
    labels: NDArray[np.uint32],
    weights: NDArray[np.float64],
) -> NDArray[np.float64]:
    """One factor a class, the largest being 1."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(labels, weights, len(classes))
        present = totals > 0
        return np.divide(totals[present].min(), totals, out=np.zeros_like(totals), where=present)
    if not isinstance(class_weight, dict):
        raise ValueError(
            "class_weight must be None, 'balanced' or a dict from label to weight; "
            f"got {class_weight!r}"
        )
    known = classes.tolist()
    unknown = [label for label in class_weight if label not in known]
    # A fold may lack a class. A stray key is a typing slip only if some class goes unnamed.
    if unknown and any(label not in class_weight for label in known):
        raise ValueError(f"class_weight names {unknown[0]!r}, which is not among {known}")
    return as_weights([class_weight.get(label, 1) for label in known], len(known), "class_weight")


def _classes_that_count(
    classes: NDArray[Any], labels: NDArray[np.uint32], weights: NDArray[np.float64], average: float
) -> NDArray[np.bool_]:
    """False for a class that, all told, weighs next to nothing beside one average row.

    A search that has the other rows right would go on to carve out room for such a class, at a
    risk to new rows that is far above anything it could gain.
    """
    totals = np.bincount(labels, weights, len(classes))
    counts = totals >= _NEGLIGIBLE * average
    if light := classes[~counts & (totals > 0)].tolist():
        warnings.warn(
            f"Left out the rows of {listed(light)}: together they weigh less than {_NEGLIGIBLE} of "
            "an average row.",
            TableWarning,
            stacklevel=5,
        )
    return counts


def _check_two_classes(classes: NDArray[Any], labels: NDArray[np.uint32]) -> None:
    if len(labels) == 0:
        raise ValueError("class_weight and sample_weight together give every row zero weight")
    if labels.min() == labels.max():
        rows = "y holds" if len(classes) == 1 else "the training rows with weight hold"
        raise ValueError(
            f"{rows} only one class, {classes.tolist()[labels[0]]!r}; at least two are needed"
        )
