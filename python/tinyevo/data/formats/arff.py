"""Weka's ARFF, dense or sparse, and KEEL's variant of it."""

import re
from dataclasses import dataclass, field

from tinyevo.data import limits
from tinyevo.data.cells import Kind
from tinyevo.data.formats import layout
from tinyevo.data.formats.delimited import columns_of, head_rows
from tinyevo.data.formats.records import Records
from tinyevo.data.formats.source import Source
from tinyevo.data.formats.text import TextFile
from tinyevo.data.messages import quoted
from tinyevo.data.spelling import tidy

_START = re.compile(r"(?:\s++|%.*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(.+)")
_VALUE = re.compile(rf"\s*+(?:({_QUOTED})\s*+|([^,]*+))(,|$)")
_SPARSE_VALUE = re.compile(rf"\s*+(\d{{1,9}})\s++(?:({_QUOTED})\s*+|([^,]*+))(?:,|$)")
_ESCAPES = {"n": " ", "r": " ", "t": "\t"}
_NUMERIC = re.compile(r"(?:numeric|real|integer)\b", re.IGNORECASE)
_NOT_CSV = "'\"{%"


def is_arff(head: str) -> bool:
    return _START.match(head) is not None


@dataclass
class _Header:
    names: list[str] = field(default_factory=list)
    kinds: dict[int, Kind] = field(default_factory=dict)
    zeros: list[str] = field(default_factory=list)
    """What a sparse row means by leaving a value out."""
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    n_lines: int = 0

    def declare(self, declaration: str) -> None:
        parts = _ATTRIBUTE.fullmatch(declaration)
        kind, zero = parts[2] if parts else "", "0"
        if kind.startswith("{"):
            self.kinds[len(self.names)] = "category"
            zero = _values(kind[1:].rpartition("}")[0])[0]
        elif _NUMERIC.match(kind):
            self.kinds[len(self.names)] = "number"
        elif not kind.lower().startswith(("string", "date")):
            raise ValueError(
                f"Row {self.n_lines:,} declares {quoted(declaration)}, which is no numeric, "
                "nominal, string or date attribute."
            )
        assert parts is not None
        self.names.append(tidy(_unquoted(parts[1])))
        self.zeros.append(zero)
        limits.check_shape(1, len(self.names))

    def as_csv(self, lines: str, n_before: int) -> str:
        """The same lines, with the header and comments blank."""
        if n_before >= self.n_lines and not any(sign in lines for sign in _NOT_CSV):
            return lines
        numbered = enumerate(lines[:-1].split("\n"), n_before + 1)
        return "".join(f"{self._row_as_csv(line.strip(), row)}\n" for row, line in numbered)

    def _row_as_csv(self, line: str, row: int) -> str:
        if row <= self.n_lines or line.startswith("%"):
            return ""
        if not any(sign in line for sign in _NOT_CSV):
            return line
        values = self._sparse(line, row) if line.startswith("{") else _values(line)
        if values[-1] and not line.endswith(("'", '"')):
            values[-1] = re.sub(r"\s%.*", "", values[-1])  # a comment
        return ",".join('"' + value.replace('"', '""') + '"' for value in values)

    def _sparse(self, line: str, row: int) -> list[str]:
        values, body, at = self.zeros.copy(), line[1:].removesuffix("}").strip(), 0
        while at < len(body):
            entry = _SPARSE_VALUE.match(body, at)
            if not entry or int(entry[1]) >= len(values) or not line.endswith("}"):
                raise ValueError(f"Row {row:,} is no sparse row of this table: {quoted(line)}.")
            values[int(entry[1])], at = _unquoted(entry[2] or entry[3].strip()), entry.end()
        return values


def open_arff(file: TextFile, head: str) -> Source:
    header = _read_header(file)
    for name in (*header.inputs, *header.outputs):
        if name not in header.names:
            raise ValueError(f"The header lists {quoted(name)}, which it does not declare.")
    data = header.as_csv(head, 0).lstrip("\n")
    is_spaced = len(header.names) > 1 and data != "" and "," not in data.partition("\n")[0]
    separator = " " if is_spaced else ","
    width, listed = len(header.names), {*header.inputs, *header.outputs}
    columns = columns_of(head_rows(data, separator, layout.HEAD_ROWS), width)
    return Source(
        "KEEL" if header.outputs else "ARFF",
        header.names,
        Records(file, separator, width, header.n_lines, columns, [], header.as_csv).blocks,
        head=columns,
        separator=separator,
        declared=header.kinds,
        target=header.names.index(header.outputs[-1]) if header.outputs else None,
        unused=[i for i, name in enumerate(header.names) if header.inputs and name not in listed],
    )


def _read_header(file: TextFile) -> _Header:
    header = _Header()
    for line in (line.decode() for lines in file.blocks(1 << 16) for line in lines.splitlines()):
        header.n_lines += 1
        keyword, rest = [*line.strip().split(maxsplit=1), "", ""][:2]
        match keyword.lower():
            case "@attribute":
                header.declare(rest)
            case "@inputs" | "@input":
                header.inputs = [tidy(name) for name in _values(rest)]
            case "@outputs" | "@output":
                header.outputs = [tidy(name) for name in _values(rest)]
            case "@data" if header.names:
                return header
            case word if word not in ("", "@relation") and not word.startswith("%"):
                raise ValueError(f"Row {header.n_lines:,} is no ARFF declaration: {quoted(line)}.")
        if header.n_lines > limits.SPARE_LINES:
            break
    raise ValueError("The ARFF header has no @data line.")


def _values(line: str) -> list[str]:
    values, at = [], 0
    while value := _VALUE.match(line, at):
        values.append(_unquoted(value[1]) if value[1] else value[2].strip())
        if not value[3]:
            break
        at = value.end()
    return values


def _unquoted(text: str) -> str:
    if not re.fullmatch(_QUOTED, text):
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])
