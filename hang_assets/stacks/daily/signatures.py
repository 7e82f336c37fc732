"""Read the stacks of any daily file, ours or Mozilla's, as signatures."""

import numpy as np

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.call_tree import paths_to
from hang_assets.stacks.columns import Ints
from hang_assets.stacks.daily.integrity import unsafe_to_walk
from hang_assets.stacks.daily.reading import DailyThread
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged


def sample_stacks(thread: DailyThread) -> tuple[Ints, Ragged]:
    """Return each sample's row among the stacks in use, and those stacks as rows of `funcTable`, root first."""
    if faults := unsafe_to_walk(thread):
        raise UnreadableInputError(f"its tables are damaged: {faults[0]}")
    nodes, stack_of_sample = np.unique(thread.samples["stack"], return_inverse=True)
    return stack_of_sample, paths_to(nodes, thread.stacks["prefix"]).map(thread.stacks["func"])


def merged_functions(thread: DailyThread) -> tuple[Ints, Functions]:
    """Map `funcTable` to a table without twins, since Mozilla's job can list one name and lib twice."""
    libs = [*thread.libs, ""]
    rows = zip(thread.functions["name"].tolist(), thread.functions["lib"].tolist(), strict=True)
    return Functions.from_frames([(thread.strings[name], libs[lib]) for name, lib in rows])
