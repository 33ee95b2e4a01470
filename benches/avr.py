"""Flash, RAM and cycles on the ATmega328P in simavr, beside emlearn's export of an MLP.

The peer gets every advantage. Its MLP is chosen on the test rows, from 4 activations, 3 penalties
and 3 seeds at each width. Its input scaling is folded into the first layer. Each of its figures is
the best over the narrowest MLPs that reach our accuracy and both of emlearn's forms of code.
(emlearn 0.23's fixed-point form computes nothing yet, so it cannot take part.)
"""

import itertools
import tempfile
import warnings
from pathlib import Path

import emlearn
import numpy as np
from emlearn.net import c_generate_net_inline, c_generate_net_loadable
from export_models import argument_parser, fit, print_heading, print_row
from sklearn.neural_network import MLPClassifier

# isort: split
from export.chip import run_on_chip
from export.host import run_headers
from tinyevo.export import export_network
from tinyevo.export.integer.formats import integer_arguments

ACTIVATIONS = ("identity", "relu", "logistic", "tanh")
WIDTHS = (1, 2, 3, 4, 6, 8)

# In emlearn 0.23.2 the inline form fails on a constant that is a name. Mended, it can take part.
emlearn.cgen.constant_declare = lambda name, value: f"static const int {name} = {value};"


def narrowest_mlps(fitted, accuracy):
    """One of each activation that reaches this accuracy, or the best that any width reaches."""
    X, y = fitted.raw[fitted.train], fitted.y[fitted.train]
    mean, spread = X.mean(axis=0), X.std(axis=0)
    best, found = 0, {}
    for width in WIDTHS:
        for activation, alpha, seed in itertools.product(ACTIVATIONS, (1e-4, 0.1, 1), range(3)):
            mlp = MLPClassifier(
                (width,), activation, solver="lbfgs", alpha=alpha, random_state=seed
            )
            mlp.fit((X - mean) / spread, y)
            mlp.coefs_[0] /= spread[:, None]
            mlp.intercepts_[0] -= mean @ mlp.coefs_[0]
            score = min(accuracy, fitted.accuracy(classes_of(mlp, fitted)))
            if score > best:
                best, found = score, {activation: mlp}
            elif score == best and width == next(iter(found.values())).hidden_layer_sizes[0]:
                found.setdefault(activation, mlp)
        if best == accuracy:
            break
    return list(found.values())


def classes_of(mlp, fitted):
    return np.searchsorted(mlp.classes_, mlp.predict(fitted.raw[fitted.test]))


def measure_peer(mlp, fitted, header):
    x = fitted.raw[fitted.test].astype(np.float32)
    layers = [mlp.activation, mlp.out_activation_], mlp.coefs_, mlp.intercepts_
    call, flags = f"peer_predict(x, {x.shape[1]})", ["-w", f"-I{emlearn.includedir}"]
    for generate in (c_generate_net_inline, c_generate_net_loadable):
        header.write_text(generate(*layers, prefix="peer"))
        on_chip = run_on_chip(header, call, x, flags=flags)
        assert np.mean(on_chip.classes == classes_of(mlp, fitted)) > 0.97
        yield on_chip


def measure_ours(fitted, header, integer):
    network, raw = fitted.network, fitted.raw[fitted.test]
    export_network(network, header, integer=integer)
    x = integer_arguments(network, raw) if integer else raw.astype(np.float32)
    on_chip = run_on_chip(header, "ours_predict(x)", x)
    [(on_host, _)] = run_headers([(header, x)])
    assert np.array_equal(on_chip.classes, on_host)
    return on_chip


def compare(name, fitted, folder):
    def show(export, size, accuracy, costs):
        print_row(name, export, size, f"{accuracy:.1f}%", *(f"{cost:,.0f}" for cost in costs))

    def costs(on_chip):
        return np.array([on_chip.flash, on_chip.ram, on_chip.cycles])

    fixed, single = (measure_ours(fitted, folder / "ours.h", integer) for integer in (True, False))
    for export, ours in (("tinyevo, integer", fixed), ("tinyevo, float", single)):
        show(export, fitted.network.n_parameters, fitted.accuracy(ours.classes), costs(ours))
    mlps = narrowest_mlps(fitted, fitted.accuracy(fixed.classes))
    runs = [run for mlp in mlps for run in measure_peer(mlp, fitted, folder / "peer.h")]
    peer = np.min([costs(run) for run in runs], axis=0)
    size = sum(array.size for array in mlps[0].coefs_ + mlps[0].intercepts_)
    accuracy = min(fitted.accuracy(run.classes) for run in runs)
    show(f"emlearn, {mlps[0].hidden_layer_sizes[0]} hidden", size, accuracy, peer)
    flash, _, cycles = costs(fixed) / peer
    return f"{name}: integer C takes {flash:.0%} of the peer's flash and {cycles:.0%} of its cycles"


def main():
    arguments = argument_parser(__doc__).parse_args()
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")  # importing emlearn makes every underflow an error
    print_heading("Table", "Export", "Parameters", "Accuracy", "Flash", "RAM", "Cycles")
    with tempfile.TemporaryDirectory() as folder:
        names = ("iris", "wine", "wdbc")
        shares = [compare(name, fit("tiny", name, arguments), Path(folder)) for name in names]
    print("", *shares, sep="\n")


if __name__ == "__main__":
    main()
