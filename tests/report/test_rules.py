import ast
import re

import numpy as np
import pytest

from report.reader import NAME, QUOTED, Reader, assert_equal_to_core
from report.specimens import AWKWARD, SHAPES, Maker, awkward, mixed, number, numbers, raw_rows
from tinyevo.data.encoding import Encoding
from tinyevo.model.network import Network, Neuron, RadialUnit
from tinyevo.model.rules import as_rules


def degree(reader, condition):
    name, claim = re.fullmatch(rf"({NAME}|\w+) is (.*)", condition).groups()
    if about := re.match(r"([-+.\de]+) ± (\S+)", claim):
        return np.exp(-(((reader.value(name) - float(about[1])) / float(about[2])) ** 2))
    pattern = rf"(not |)({QUOTED}|true|false) \(degree (\S+) if so, (\S+) if not\)"
    negated, value, if_so, if_not = re.fullmatch(pattern, claim).groups()
    value = {"true": 1, "false": 0}.get(value, value)
    holds = reader.value(f"{name} == {value}") != bool(negated)
    return np.where(holds, float(if_so), float(if_not))


def scores_from_rules(text, network, raw):
    """Each value is worked out as soon as all that it reads is known."""
    reader = Reader(text, network, raw)
    rules = re.findall(r"^Rule (\w+)\n(.*?)\n  THEN (.*?)\n\n", text, re.MULTILINE | re.DOTALL)
    formulas = text.partition("The rules add to these scores:\n")[2].partition("\n\n")[0]
    waiting = [*rules, *re.split(r"\n(?! )", formulas)]
    for _ in range(len(waiting)):
        for step in list(waiting):
            try:
                if isinstance(step, str):
                    reader.run(step)
                else:
                    degrees = [degree(reader, line[7:]) for line in step[1].split("\n")]
                    reader.scope[step[0]] = np.prod(np.broadcast_arrays(*degrees), axis=0)
                waiting.remove(step)
            except (NameError, KeyError):
                pass
    assert not waiting
    for name, _, conclusion in rules:
        for amount, label in re.findall(rf"(\S+) to ({QUOTED}|\w+)", conclusion):
            label = ast.literal_eval(label)
            reader.score[label] = reader.score.get(label, 0) + float(amount) * reader.scope[name]
    return reader.scores()


@pytest.mark.parametrize("shape", ["rbf", "scaled_rbf", "odd_rbf"])
@pytest.mark.parametrize(
    ("encoding", "classes"),
    [(mixed(), (2, 4)), (awkward(), AWKWARD[:11])],
    ids=["mixed", "awkward"],
)
def test_the_printed_rules_give_the_networks_outputs(shape, encoding, classes):
    network = SHAPES[shape](Maker(encoding, classes))
    text, raw = as_rules(network, digits=6), raw_rows(encoding)
    assert_equal_to_core(scores_from_rules(text, network, raw), network, raw)


def two_rules(*outputs):
    encoding = Encoding((number("width", 5, 2), number("when", 86_400 * 365, 86_400, "date")))
    units = (RadialUnit(0.5, (0, 1), (-1.5, 1.0)), RadialUnit(1.0, (0,), (0.75,)))
    return Network(encoding, tuple("abc"[: len(outputs)]), (*units, *outputs))


def test_a_worked_example():
    network = two_rules(Neuron("linear", 0.0, (), ()), Neuron("linear", 0.5, (2, 3), (2.0, -3.0)))
    assert as_rules(network).partition("\n\n#")[0].splitlines() == [
        "Rule r1",
        "  IF   width is 2 ± 1 (very low)",
        "  AND  when is 31622400 ± 43200 (around 1971-01-02)",
        "  THEN 'b': add 2 to 'b'",
        "",
        "Rule r2",
        "  IF   width is 6.5 ± 2 (high)",
        "  THEN 'a': add -3 to 'b'",
        "",
        "The rules add to these scores:",
        "score['a'] = 0",
        "score['b'] = 0.5",
    ]


def test_a_rule_that_only_lowers_one_of_three_scores_names_no_winner():
    outputs = [
        Neuron("linear", 0.0, sources, weights)
        for sources, weights in (((2,), (1.0,)), ((3,), (-1.0,)), ((), ()))
    ]
    text = as_rules(two_rules(*outputs))
    assert "THEN not 'b': add -1 to 'b'" in text
    assert "score[" not in text


def test_a_graph_network_has_no_rules():
    with pytest.raises(ValueError, match="radial units"):
        as_rules(Maker(numbers(3)).sparse())
