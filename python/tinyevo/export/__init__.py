"""Writing a network as a C header, in float or in integers, or as an ONNX file."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tinyevo.data.messages import listed, quoted
from tinyevo.export.c_text import prefix_for
from tinyevo.export.float_header import adjusted_columns, float_header
from tinyevo.export.header import column_units
from tinyevo.export.integer.agreement import (
    LEAST_AGREEMENT,
    Agreement,
    blame_formats,
    measure_agreement,
)
from tinyevo.export.integer.header import integer_header
from tinyevo.export.integer.quantising import quantise
from tinyevo.model.atomic import AnyPath, write_atomically
from tinyevo.model.network import Network


@dataclass(frozen=True, repr=False)
class Export:
    """What was written. `agreement` is an integer export's share of rows with the model's class."""

    path: Path
    lines: tuple[str, ...]
    agreement: float | None = None

    def __repr__(self) -> str:
        return "\n".join((f"Wrote {self.path}", *self.lines))


def export_network(
    network: Network, path: AnyPath, *, integer: bool = False, X: Any = None
) -> Export:
    """Write NAME.h or NAME.onnx. An integer header is first checked, on `X` if given."""
    path = Path(path)
    suffix, prefix = path.suffix.lower(), prefix_for(path.stem)
    if suffix not in (".h", ".onnx"):
        raise ValueError(f"Cannot export to {path.name!r}: the name must end in .h or .onnx.")
    if integer and suffix == ".onnx":
        raise ValueError(f"The integer export is a C header, so {path.name!r} must end in .h.")

    content: str | bytes
    agreement = None
    if suffix == ".onnx":
        content, lines = _as_onnx(network, prefix)
    elif integer:
        content, lines, agreement = _as_integer_c(network, prefix, X)
    else:
        content, lines = _as_float_c(network, prefix)
    units = column_units(network)
    for unit in dict.fromkeys(units.values()):
        lines.append(f"Unit of {listed([name for name in units if units[name] == unit])}: {unit}.")
    if X is not None and not integer:
        lines.append("The rows given were not used: only an integer export is checked on rows.")
    write_atomically(path, content)
    return Export(path, tuple(lines), agreement.fraction if agreement else None)


def _as_float_c(network: Network, prefix: str) -> tuple[str, list[str]]:
    lines = [f"int {prefix}_predict(const float *x) {_reads(network)}."]
    lines += [
        f"A float cannot hold the raw values of {name!r}: pass {words}."
        for name, words in adjusted_columns(network)
    ]
    return float_header(network, prefix), lines


def _as_integer_c(network: Network, prefix: str, X: Any) -> tuple[str, list[str], Agreement]:
    program = quantise(network)
    agreement = measure_agreement(network, program, X)
    if agreement.fraction < LEAST_AGREEMENT:
        other_ways = "Give real rows to check on, export" if agreement.drawn else "Export"
        causes = "".join(f" {cause}" for cause in blame_formats(network, agreement.differing))
        raise ValueError(
            f"The integer export agrees with the float model on only {agreement}, and "
            f"{LEAST_AGREEMENT:.0%} is needed.{causes} Nothing was written. {other_ways} in float, "
            "or choose another network."
        )
    lines = [
        f"int {prefix}_predict(const int16_t *x) {_reads(network)}.",
        "The header's first comment gives each one's scale.",
        f"It agrees with the float model on {agreement}.",
    ]
    return integer_header(network, program, prefix, agreement), lines, agreement


def _as_onnx(network: Network, name: str) -> tuple[bytes, list[str]]:
    if find_spec("onnx") is None:
        raise ValueError("ONNX export needs the onnx package: pip install 'tinyevo[onnx]'")
    from tinyevo.export.onnx_file import input_names, onnx_file

    if names := input_names(network.encoding):
        takes = f"{len(names)} inputs named after the columns (numbers as float64, else text)"
    else:
        takes = f"X (float64, {len(network.encoding.columns)} columns)"
    lines = [f"It takes {takes}, and gives label and probabilities."]
    lines += [
        f"The input for column {quoted(column)} is named {given!r}."
        for index, given in (names or {}).items()
        if given != (column := network.encoding.columns[index].name)
    ]
    return onnx_file(network, name), lines


def _reads(network: Network) -> str:
    return f"reads {len(network.used_columns)} of the {len(network.encoding.columns)} values in x"
