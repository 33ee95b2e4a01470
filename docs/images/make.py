"""Makes the README's pictures, beside this file: python docs/images/make.py"""

import tempfile
from pathlib import Path

from tinyevo.cli import main
from tinyevo.model.file import load_model
from tinyevo.report import draw_network, plot_front

ARGUMENTS = ["glass", "--max-parameters", "64"]

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "model.json")
    try:
        main(["fit", *ARGUMENTS, "-o", str(path)])
    except SystemExit as done:
        if done.code:
            raise
    model = load_model(path)

for name, figure in {"front": plot_front(model), "network": draw_network(model)}.items():
    figure.savefig(Path(__file__).with_name(f"{name}.png"), dpi=150)
