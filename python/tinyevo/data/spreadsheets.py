"""Keeping text from running as a formula when a spreadsheet opens a CSV file."""

import re

# A signed number, or signs alone, would not run.
_FORMULA = re.compile(r"(?![-+]*$|[-+][\d.]+([eE][-+]?\d+)?$)\s*[-+=@]")


def defused(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text
