"""Makes the README's pictures, beside this file: python docs/images/make.py"""

import tempfile
from pathlib import Path

from tinyevo.cli import main
from tinyevo.model.file import load_model
from tinyevo.report import draw_network, plot_front

DATA = "wine"

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "model.json")
    try:
        main(["fit", DATA, "-o", str(path)])
    except SystemExit as done:
        if done.code:
            raise
    model = load_model(path)

for name, figure in {"front": plot_front(model), "network": draw_network(model)}.items():
    figure.savefig(Path(__file__).with_name(f"{name}.png"), dpi=150)
