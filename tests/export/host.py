"""Running exports on this computer: headers through a compiler, ONNX files in onnxruntime."""

import os
import subprocess

import numpy as np
import pytest

from quick import need
from tinyevo.data.encoding import CategoryColumn
from tinyevo.export.c_text import prefix_for
from tinyevo.export.float_header import FloatFormat
from tinyevo.export.header import number_columns

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
C99, CPP = ["gcc", "-std=c99", "-x", "c"], ["g++", "-std=c++11", "-x", "c++"]
SANITIZED = ["-fsanitize=undefined,float-cast-overflow,address", "-fno-sanitize-recover=all"]


def run(command, stdin=b""):
    """The command's output. It must succeed and complain of nothing."""
    need(command[0])
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=300, check=False)
    assert done.returncode == 0 and not done.stderr, done.stderr.decode(errors="replace")[:4000]
    return done.stdout


def build(headers, main, compiler=C99, flags=()):
    """A program that includes all the headers and has this body for main()."""
    folder = headers[0].parent
    includes = "".join(f'#include "{header.name}"\n' for header in headers)
    source = f"#include <stdio.h>\n{includes}\nint main(void) {{\n{main}\nreturn 0;\n}}\n"
    (folder / "main.c").write_text(source, encoding="utf-8")
    run([*compiler, *STRICT, *flags, folder / "main.c", "-o", folder / "main", "-lm"])
    return folder / "main"


def float_arguments(network, raw):
    """The rows of `x` that a caller who follows the header passes for these raw values."""
    x = np.array(raw, dtype=np.float64)
    with np.errstate(all="ignore"):
        for index, column in number_columns(network).items():
            x[:, index] = FloatFormat.of(column).convert(x[:, index])
        return x.astype(np.float32)


def run_headers(jobs, compiler=C99, flags=SANITIZED):
    """Runs each (header, rows of x) in one program, and gives (classes, probabilities) for each.

    Rows of int16 mean an integer header, which has no probabilities.
    """
    if os.name == "nt":
        pytest.skip("needs the sanitizers, and standard streams that pass bytes unchanged")
    blocks = []
    for header, x in jobs:
        p, integer = prefix_for(header.stem), x.dtype == np.int16
        both = f"if ({p}_predict_proba(x, out + 2) != out[0]) return 2;"
        blocks.append(f"""
            for (long row = 0; row < {len(x)}; ++row) {{
                {"int16_t" if integer else "float"} x[{p}_N_COLUMNS];
                float out[2 + {p}_N_CLASSES] = {{0, {p}_N_CLASSES}};
                if (!fread(x, sizeof x, 1, stdin)) return 1;
                out[0] = (float){p}_predict(x);
                {"" if integer else both}
                fwrite(out, sizeof out, 1, stdout);
            }}""")
    program = build([header for header, _ in jobs], "".join(blocks), compiler, flags)
    rest = np.frombuffer(run([program], b"".join(x.tobytes() for _, x in jobs)), np.float32)
    results = []
    for _, x in jobs:
        block, rest = np.split(rest, [len(x) * (2 + int(rest[1]))])
        block = block.reshape(len(x), -1)
        results.append((block[:, 0].astype(int), block[:, 2:]))
    return results


def onnx_session(path):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def run_onnx(path, network, raw):
    """Labels and probabilities for rows of raw values, whose categories go in as text."""
    from tinyevo.export.onnx_file import input_names

    feed = {"X": np.asarray(raw, dtype=np.float64)}
    if names := input_names(network.encoding):
        columns = network.encoding.columns
        feed = {name: _as_fed(columns[i], feed["X"][:, i]) for i, name in names.items()}
    return onnx_session(path).run(["label", "probabilities"], feed)


def _as_fed(column, values):
    if not isinstance(column, CategoryColumn):
        return values.copy()
    texts = np.array([*column.categories, "", "never met"], dtype=object)
    return texts[np.nan_to_num(values, nan=-2).astype(int)]
