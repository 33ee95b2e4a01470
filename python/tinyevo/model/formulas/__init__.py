"""A network as formulas in the user's own units and column names: text, LaTeX or SymPy.

`circuit` names the nodes and folds feature scales into radial units, `equations` undoes the
scaling of the inputs, and each notation prints those same equations.
"""

from tinyevo.model.formulas.latex import as_latex
from tinyevo.model.formulas.symbolic import as_sympy
from tinyevo.model.formulas.text import as_text

__all__ = ["as_latex", "as_sympy", "as_text"]
