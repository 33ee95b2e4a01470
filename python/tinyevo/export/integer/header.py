"""The C header that computes in integers."""

from typing import Any

from tinyevo.data.encoding import NumberColumn
from tinyevo.export.c_text import comment, index_type
from tinyevo.export.header import Conversion, Table, number_columns, raw_value, render_header
from tinyevo.export.integer import program as numbers
from tinyevo.export.integer.agreement import Agreement
from tinyevo.export.integer.formats import LARGEST, FixedFormat, column_formats
from tinyevo.export.integer.program import Kind, Program
from tinyevo.model.network import Network


def integer_header(network: Network, program: Program, prefix: str, agreement: Agreement) -> str:
    steps = program.hidden if program.linear_scores else program.hidden + program.scores
    kinds = {step.kind for step in steps}
    curves = {"tanh" if kind == "logistic" else kind for kind in kinds}
    formats = column_formats(network)
    conversions = {
        index: _describe(column, formats.get(index) or FixedFormat.of(column))
        for index, column in number_columns(network).items()
    }
    return render_header(
        "integer.h.j2",
        network,
        prefix,
        conversions,
        tables={"input": _input_table(program)} | _step_tables(network, program, prefix, kinds),
        kinds=sorted(kinds),
        curves={name: curve for name, curve in numbers.CURVES.items() if name in curves},
        program=program,
        shifts=[step.shift for step in steps],
        n_values=len(program.inputs) + sum(step.kind != "square" for step in program.hidden),
        numbers=numbers,
        agreement=agreement,
    )


def _describe(column: NumberColumn, form: FixedFormat) -> Conversion:
    words = raw_value(column)
    if column.kind == "boolean":
        return Conversion(words, {})
    constants = {"BITS": str(form.bits)}
    words += f" * 2^{form.bits}" if form.bits >= 0 else f" / 2^{-form.bits}"
    if form.zero:
        constants["ZERO"] = str(form.zero)
        words += f" - {form.zero}" if form.zero > 0 else f" + {-form.zero}"
    digits = 3 + len(str(abs(form.zero)))
    low, high = (f"{form.value(end):.{digits}g}" for end in (-LARGEST, LARGEST))
    return Conversion(f"{words} (saturates at {low} and {high})", constants)


def _input_table(program: Program) -> Table:
    rows = [
        {
            "fill": source.fill,
            "code": -1 if source.code is None else source.code,
            "column": source.column,
            "note": f"v[{slot}]: {comment(source.name)}",
        }
        for slot, source in enumerate(program.inputs)
    ]
    words = ["fill"] + ["code"] * any(source.code is not None for source in program.inputs)
    column_type = index_type(max((source.column for source in program.inputs), default=0))
    return Table(dict.fromkeys(words, "int16_t") | {"column": column_type}, rows)


def _step_tables(
    network: Network, program: Program, prefix: str, kinds: set[Kind]
) -> dict[str, Table]:
    slot, labels = len(program.inputs), iter(network.classes)
    nodes: list[dict[str, Any]] = []
    links: list[dict[str, Any]] = []
    for index, step in enumerate(program.hidden + program.scores):
        if step.kind == "square":
            name = ""
        elif index < len(program.hidden):
            name, slot = f"v[{slot}]", slot + 1
        else:
            name = comment(str(next(labels)))
        nodes.append(
            {
                "bias": step.bias,
                "n_links": len(step.sources),
                "shift": step.shift,
                "kind": f"{prefix}_{step.kind.upper()}" if step.kind in kinds else 0,
                "note": name,
            }
        )
        links += [
            {"weight": weight, "source": source, "note": f"into {name}" if name and not i else ""}
            for i, (source, weight) in enumerate(zip(step.sources, step.weights, strict=True))
        ]
    if program.by_sign:
        del nodes[-2]
    types = {"bias": "int32_t", "n_links": index_type(max(node["n_links"] for node in nodes))}
    if any(node["shift"] for node in nodes):
        types["shift"] = "int8_t"
    if kinds:
        types["kind"] = "unsigned char"
    return {
        "node": Table(types, nodes),
        "link": Table({"weight": "int16_t", "source": index_type(slot)}, links),
    }
