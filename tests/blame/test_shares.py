"""Where a change enters the call tree."""

import pytest

from hang_assets.blame.suspects.shares import NeighbourSums, changed_functions
from hang_assets.pipeline.daily.processing.profiles import process_profiles
from hang_assets.stacks.profile import Frame, Profile, Sample
from hang_assets.stacks.rules import load_rules

RULES = load_rules("profiles")
BEFORE = {
    "serve idle": 900,
    "serve page": 60,
    "serve page render": 35,
    "serve page render escape": 5,
    "serve mail render": 0,
}


def side(stacks, machine=1):
    samples = [Sample(tuple(map(Frame, stack.split())), machine * weight) for stack, weight in stacks.items() if weight]
    surroundings = NeighbourSums("render")
    surroundings.add(process_profiles([Profile("folded", "samples", "samples", samples)], RULES), RULES)
    return surroundings


@pytest.mark.parametrize("ratio", [2, None])
def test_the_callee_and_the_caller_that_hold_the_change_outweigh_what_is_merely_on_the_way(ratio):
    functions = changed_functions(side(BEFORE), side(BEFORE | {"serve page render escape": 45}, machine=3), ratio)
    assert [(function.name, function.share) for function in functions] == [
        (name, pytest.approx(1)) for name in ("render", "escape", "page", "serve")
    ]
    assert functions[-1].weight < 0.1


def test_of_two_callers_only_the_one_that_brought_the_change_counts():
    functions = changed_functions(side(BEFORE), side(BEFORE | {"serve mail render": 40}), 2)
    assert [(function.name, function.is_caller) for function in functions[:2]] == [("render", False), ("mail", True)]
    assert "page" not in [function.name for function in functions]
