"""Works printed formulas out as a reader would, knowing only what the text itself says."""

import ast
import re

import numpy as np

from tinyevo.data.encoding import CategoryColumn

# A quoted label, which may hold backticks, or a name in backticks.
QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
NAME = r"`(?:\\.|[^`\\])*`"


class Categories:
    """Compares as 1 or 0, and as the stated fill value where the category is missing."""

    __hash__ = None

    def __init__(self, names):
        self.names, self.fills = names, {}

    def __eq__(self, category):
        return np.array(
            [self.fills[category] if n is None else n == category for n in self.names], float
        )


def unquote(name):
    """The column's name from its printed form."""
    if not name.startswith("`"):
        return name
    escaped = name[1:-1].encode("ascii", "backslashreplace").replace(rb"\`", b"`")
    return escaped.decode("unicode_escape")


class Reader:
    def __init__(self, text, network, raw, names=None):
        self.columns = {}
        names = names or [column.name for column in network.encoding.columns]
        for name, column, values in zip(names, network.encoding.columns, raw.T, strict=True):
            if isinstance(column, CategoryColumn):
                values = Categories(
                    [None if np.isnan(c) else column.categories[int(c)] for c in values]
                )
            self.columns[name] = values
        self.score = {}
        self.scope = {"exp": np.exp, "sin": np.sin, "tanh": np.tanh, "score": self.score}
        self.scope["columns"] = self.columns

        for name, body in re.findall(r"^# (\w+)\(z\) = (.*)", text, re.MULTILINE):
            function = eval(f"lambda z: {body}", {"exp": np.exp})
            self.scope[name] = np.vectorize(function, otypes=[float])
        fills = text.partition("# Where a value is missing:")[2].replace("\n#", "")
        pattern = rf"(?:\(({NAME}|\w+) == ({QUOTED})\)|({NAME}|\w+)) = ([-+.\de]+)"
        for of_category, category, name, fill in re.findall(pattern, fills):
            if category:
                self.columns[unquote(of_category)].fills[ast.literal_eval(category)] = float(fill)
            else:
                values = self.columns[unquote(name)]
                self.columns[unquote(name)] = np.where(np.isnan(values), float(fill), values)
        self.scope = self.columns | self.scope
        self._network, self._n_rows = network, len(raw)

    def value(self, expression):
        return eval(self._python(expression), self.scope)

    def run(self, formulas):
        with np.errstate(over="ignore"):
            exec(self._python(formulas), self.scope)

    def scores(self):
        columns = (
            self.score.get(label, 0.0) + np.zeros(self._n_rows) for label in self._network.classes
        )
        return np.column_stack(list(columns))

    def _python(self, text):
        def look_up(match):
            return f"columns[{unquote(match[0])!r}]" if match[0].startswith("`") else match[0]

        return re.sub(f"{QUOTED}|{NAME}|#.*", look_up, text)


def scores_from_text(text, network, raw, names=None):
    reader = Reader(text, network, raw, names)
    reader.run(text)
    return reader.scores()


def assert_equal_to_core(scores, network, raw, tolerance=5e-5):
    np.testing.assert_allclose(
        scores, network.predictor.outputs(raw), atol=tolerance, rtol=tolerance
    )
