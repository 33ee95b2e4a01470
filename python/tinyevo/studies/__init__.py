"""Studies: data sets × methods × parameter grids × a protocol, and their statistics."""

from tinyevo.studies.file import read_study
from tinyevo.studies.methods import Method
from tinyevo.studies.protocols import Garro2012, Holdout, KFold, Lopez2010
from tinyevo.studies.runner import run_study
from tinyevo.studies.store import Results, load_results
from tinyevo.studies.study import Study
from tinyevo.studies.summary import Summary, summarize

__all__ = [
    "Garro2012",
    "Holdout",
    "KFold",
    "Lopez2010",
    "Method",
    "Results",
    "Study",
    "Summary",
    "load_results",
    "read_study",
    "run_study",
    "summarize",
]
