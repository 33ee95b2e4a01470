"""A network's scores, each with words for the rows that it comes from.

A model's notes are free-form, so nothing here counts on a note being present or well typed.
"""

from dataclasses import dataclass
from typing import Any

from tinyevo.data.messages import counted
from tinyevo.model.model import Model
from tinyevo.report.measures import Sample, accuracy, confusion


@dataclass(frozen=True)
class Score:
    """`heading` is the score's short name, for a table of the whole front."""

    name: str
    heading: str
    value: str
    rows: str


def stored_scores(model: Model, row: int) -> list[Score]:
    """The scores that the fit left, the most trustworthy first."""
    scores, notes = model.front[row].scores, model.notes
    training = _rows(notes.get("n_rows"))
    weighted = ", weighted" if notes.get("weighted") else ""
    found = []
    if "test_accuracy" in scores:
        held_out = _rows(_section(notes, "holdout").get("n_test"))
        rows = f"On the {held_out} held out before fitting, which the search never saw."
        found.append(Score("Held-out accuracy", "Held-out", f"{scores['test_accuracy']:.1%}", rows))
    rows = f"On the {training} that it was fitted on{weighted}. Expect less on new rows."
    found.append(Score("Training accuracy", "Training", f"{1 - scores['train_error']:.1%}", rows))
    if "validation_loss" in scores:
        rows = (
            f"Estimated by the search within the {training} used for fitting{weighted}. "
            "It ranks the networks; lower is better."
        )
        found.append(Score("Validation loss", "Loss", f"{scores['validation_loss']:#.3g}", rows))
    return found


@dataclass(frozen=True)
class Given:
    """The rows on which a report measures its networks, and words for them."""

    sample: Sample
    rows: str
    held_out: bool = False

    def score(self, accuracy: float) -> Score:
        return Score("Accuracy on the given rows", "Given", f"{accuracy:.1%}", f"On {self.rows}.")


def given_rows(model: Model, sample: Sample, source: str | None) -> Given:
    """Of the table that `tinyevo fit` split, its held-out rows; of any other, all."""
    same_name = source is not None and source == model.notes.get("source")
    if same_name and (part := _held_out_part(model, sample)):
        return Given(part, f"the {counted(len(part.raw), 'held-out row')} of {source}", True)
    rows = counted(len(sample.raw), "row" if sample.truth is None else "labelled row")
    origin = "given to this report" if source is None else f"of {source}"
    return Given(sample, f"the {rows} {origin}, which may include rows used for fitting")


def _held_out_part(model: Model, sample: Sample) -> Sample | None:
    """Splits the table again, and trusts the result only if every saved score comes out again."""
    from tinyevo.data.splits import holdout

    match _section(model.notes, "holdout"):
        case {
            "n_train": int(n_train),
            "n_test": int(n_test),
            "seed": int(seed),
            "test_share": float(share),
            "group": None,
        }:
            if sample.truth is None or not n_test or len(sample.raw) != n_train + n_test:
                return None
            _, test = holdout(sample.truth, share, seed)
            part = Sample(sample.raw[test], sample.truth[test])
            again = (accuracy(confusion(row.network, part)) for row in model.front)
            if list(again) == [row.scores.get("test_accuracy") for row in model.front]:
                return part
    return None


def remarks(model: Model) -> list[str]:
    """What is known of the fit as a whole, as opposed to one of its networks."""
    holdout, cv = _section(model.notes, "holdout"), _section(model.notes, "cv")
    held_out = _rows(holdout.get("n_test"))
    said = []
    if model.notes.get("interrupted"):
        said.append("The search was interrupted: these are the best networks that it had by then.")
    if holdout.get("refit") and (accuracy := _percent(holdout.get("accuracy"))):
        said.append(
            "These networks were fitted on all rows, so they have no held-out score. An earlier "
            f"fit on {_rows(holdout.get('n_train'))} scored {accuracy} on the other {held_out}."
        )
    if baseline := _percent(holdout.get("baseline_accuracy")):
        said.append(f"Logistic regression scored {baseline} on the {held_out} held out.")
    if accuracy := _percent(cv.get("accuracy")):
        said.append(
            f"In {cv.get('folds', 'k')}-fold cross-validation, with a new search for each fold, "
            f"the method scored {accuracy} on the rows left out."
        )
    return said


def _section(notes: dict[str, Any], name: str) -> dict[str, Any]:
    return section if isinstance(section := notes.get(name), dict) else {}


def _rows(count: object) -> str:
    return counted(count, "row") if isinstance(count, int) else "rows"


def _percent(share: object) -> str:
    return f"{share:.1%}" if isinstance(share, int | float) else ""
