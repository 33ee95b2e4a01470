"""How often each export gives Python's label, on 16 tables and for every estimator."""

import tempfile
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from export_models import METHODS, argument_parser, fit, print_heading, print_row

# isort: split
from export.host import run_headers, run_onnx
from tinyevo.export import export_network
from tinyevo.export.integer.formats import integer_arguments

TABLES = """iris wine wisconsin pima bupa glass wdbc saheart ionosphere vehicle vowel german
tic-tac-toe segment banana phoneme"""
NEAR = 1e-5


@dataclass
class Result:
    n_rows: int
    n_ties: int
    float_misses: int
    onnx_misses: int
    traces: list[str]
    integer_agreement: float | None  # None if the export refused
    integer_loss: float


def trace(network, row, expected, given):
    """Why an export could differ on this row."""
    outputs = network.predictor.outputs(row[None])[0]
    gap = abs(outputs[expected] - outputs[given])
    if gap == 0:
        return f"EXACT TIE BROKEN at {outputs[given]:.9g}"
    if gap < NEAR * max(1, abs(outputs[expected])):
        return f"near-tie, outputs {outputs[expected]:.9g} and {outputs[given]:.9g}"
    for index, node in enumerate(network.nodes):
        if node.flat()[0] == "step":
            nodes = network.nodes[:index] + (replace(node, transfer="linear"),) * len(outputs)
            h = replace(network, nodes=nodes).predictor.outputs(row[None])[0, 0]
            if abs(h) < NEAR:
                return f"hard limit at h = {h:.2g}"
    return f"UNEXPLAINED, outputs {gap:.3g} apart"


def measure(fitted, folder):
    network, raw = fitted.network, fitted.raw
    expected, outputs = network.predictor.classify(raw), network.predictor.outputs(raw)
    jobs = [(export_network(network, folder / "single.h").path, raw.astype(np.float32))]
    try:
        header = export_network(network, folder / "fixed.h", integer=True).path
        jobs.append((header, integer_arguments(network, raw[fitted.test])))
    except ValueError:
        pass
    (in_c, _), *in_integers = run_headers(jobs)
    labels, _ = run_onnx(export_network(network, folder / "model.onnx").path, network, raw)
    in_onnx = np.array([network.classes.index(label) for label in labels])

    traces = [
        f"{export}, row {row}: {trace(network, raw[row], expected[row], given[row])}"
        for export, given in (("C", in_c), ("ONNX", in_onnx))
        for row in np.flatnonzero(given != expected)
    ]
    agreement, loss = None, 0.0
    for classes, _ in in_integers:
        agreement = 100 * np.mean(classes == expected[fitted.test])
        loss = fitted.accuracy(expected[fitted.test]) - fitted.accuracy(classes)
    n_ties = np.sum((outputs == outputs.max(axis=1, keepdims=True)).sum(axis=1) > 1)
    misses = np.sum(in_c != expected), np.sum(in_onnx != expected)
    return Result(len(raw), n_ties, *misses, traces, agreement, loss)


def summarise(method, results):
    written = [r for r in results if r.integer_agreement is not None]
    worst = max(max(r.float_misses, r.onnx_misses) / r.n_rows for r in results)
    print_row(
        method,
        f"{sum(r.n_rows for r in results):,}",
        f"{sum(r.n_ties for r in results):,}",
        sum(r.float_misses for r in results),
        sum(r.onnx_misses for r in results),
        f"{100 * (1 - worst):.2f}%",
        f"{len(written)} of {len(results)}",
        f"{min((r.integer_agreement for r in written), default=np.nan):.2f}%",
        f"{np.mean([r.integer_loss for r in written]):.3f}",
    )


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print_heading(
        *("Method", "Rows", "Exact ties", "Float C differs", "ONNX differs", "Worst table"),
        *("Integer C written", "Its worst table", "Points lost"),
    )
    notes = []
    for method in arguments.methods:
        with tempfile.TemporaryDirectory() as folder:
            results = {n: measure(fit(method, n, arguments), Path(folder)) for n in TABLES.split()}
        summarise(method, list(results.values()))
        for name, result in results.items():
            notes += [f"{method}, {name}, {line}" for line in result.traces]
            if result.integer_agreement is None:
                notes.append(f"{method}, {name}: integer C was refused")
            elif result.integer_agreement < 100:
                notes.append(
                    f"{method}, {name}: integer C agrees on {result.integer_agreement:.2f}%"
                )
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
