"""Tables as CSV, Markdown, LaTeX and terminal text. Users' names stay text in each."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tinyevo.data.spreadsheets import defused
from tinyevo.model.formulas.writing import visible

NONE = "–"

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # These could follow a row's \\.
    | {character: f"${character}$" for character in "<>|"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "`": r"\`{}", '"': r'\texttt{"}'}
    | {"±": r"$\pm$", "−": "$-$", "–": "--"}
)


@dataclass(frozen=True)
class Table:
    """`values` are tidy and exact, for CSV. `cells` are the same figures as text, for reading."""

    name: str
    title: str
    values: pd.DataFrame
    cells: pd.DataFrame

    def __str__(self) -> str:
        cells = self.cells.map(visible).rename(columns=visible)
        return f"{self.title}\n\n{cells.to_string(index=False)}"

    def as_markdown(self) -> str:
        header, *rows = ["| " + " | ".join(map(markdown, row)) + " |" for row in self._rows()]
        return "\n".join([header, "|---" * self.cells.shape[1] + "|", *rows]) + "\n"

    def as_latex(self) -> str:
        """A tabular for the booktabs package."""
        header, *rows = [
            " & ".join(visible(cell).translate(_LATEX) for cell in row) + r" \\"
            for row in self._rows()
        ]
        start = rf"\begin{{tabular}}{{l{'r' * (self.cells.shape[1] - 1)}}}"
        lines = [start, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
        return "\n".join(lines) + "\n"

    def _rows(self) -> list[list[Any]]:
        return [list(self.cells.columns), *self.cells.to_numpy().tolist()]


def markdown(text: object) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", visible(text))


def as_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].map(lambda cell: defused(cell) if isinstance(cell, str) else cell)
    return safe.to_csv(index=False, lineterminator="\n")


def figure(value: Any, form: str) -> str:
    return NONE if pd.isna(value) else format(value, form)


def percent(share: Any, form: str = ".2f") -> str:
    return figure(100 * share, form)


def spread(mean: Any, deviation: Any) -> str:
    """A share and its standard deviation, in percent."""
    return percent(mean) + ("" if pd.isna(deviation) else f" ± {percent(deviation, '.1f')}")


def interval(low: Any, high: Any) -> str:
    return NONE if pd.isna(low) else f"{percent(low)} to {percent(high)}"


def p_value(value: Any) -> str:
    return "< 0.001" if value < 0.001 else figure(value, ".3f")
