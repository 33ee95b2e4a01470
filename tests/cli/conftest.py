from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tinyevo.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, status=0):
        with pytest.raises(SystemExit) as exit:
            main([*line.split(), *more])
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        return SimpleNamespace(out=printed.out, err=printed.err)

    return run


@pytest.fixture
def plant(tmp_path):
    """plant.csv, with text, blanks and an id, and what it holds."""
    generator = np.random.default_rng(0)
    heat = generator.normal(60, 8, 160).round(2)
    line = generator.choice(["north", "south", "east"], 160)
    fault = np.where(heat + 9 * (line == "east") + generator.normal(0, 3, 160) > 63, "worn", "ok")
    heat[::17] = np.nan
    flow = generator.normal(5, 1, 160).round(3)
    table = pd.DataFrame({"id": range(1, 161), "heat": heat, "line": line, "flow": flow})
    table["fault"] = fault
    table.to_csv(tmp_path / "plant.csv", index=False)
    return table
