"""How a model shows in a notebook: plain HTML with no script, which survives being saved."""

from tinyevo.model.formulas import as_text
from tinyevo.model.model import Model
from tinyevo.model.network import Network
from tinyevo.report.diagram.scene import network_scene
from tinyevo.report.markup import render
from tinyevo.report.subject import network_of


def as_html(model: Model | Network) -> str:
    """The network in use, drawn and as formulas, and for a model its front."""
    network = network_of(model)
    return render(
        "notebook.html",
        title=model.estimator if isinstance(model, Model) else "Network",
        network=network,
        scene=network_scene(network),
        formulas=as_text(network),
    )
