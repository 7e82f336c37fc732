"""Stacks drawn as text, root first: `main@xul > a label > read@ntdll`."""

import numpy as np

from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import load_rules
from hang_assets.stacks.rules.trimming import Trimmer


def frames(text):
    return [tuple(frame.partition("@")[::2]) for frame in text.split(" > ")] if text else []


def drawn(stack):
    return " > ".join(f"{name}@{lib}" if lib else name for name, lib in stack)


def trim_stacks(stacks, rules):
    rows, functions = Functions.from_frames([tuple(frame) for stack in stacks for frame in stack])
    trimmer = Trimmer.of(load_rules(rules), functions, np.arange(len(functions)))
    return functions.spell(trimmer.trim(Ragged.of(np.array([len(stack) for stack in stacks]), rows)))
