"""How a model shows in a notebook: plain HTML with no script, which survives being saved."""

from tinyevo.model.formulas import as_text
from tinyevo.model.model import Model
from tinyevo.model.network import Network
from tinyevo.report.charts import front_charts
from tinyevo.report.diagram.scene import network_scene
from tinyevo.report.markup import render
from tinyevo.report.scores import stored_scores
from tinyevo.report.subject import model_of, network_of


def as_html(model: Model | Network) -> str:
    """The network in use, drawn and as formulas, and for a model its front."""
    network = network_of(model)
    whole = None if isinstance(model, Network) else model_of(model)
    return render(
        "notebook.html",
        model=whole,
        scores=stored_scores(whole, whole.chosen) if whole else [],
        front=front_charts(whole)[0] if whole and len(whole.front) > 1 else None,
        network=network,
        scene=network_scene(network),
        formulas=as_text(network),
    )
