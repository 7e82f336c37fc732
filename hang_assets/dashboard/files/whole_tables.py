"""Hold the small tables of one thread's day whole, while its pieces are read."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.dashboard.files.label_sets import LabelSets
from hang_assets.stacks.columns import NONE, Ints, encode, numbers
from hang_assets.stacks.functions import UNSYMBOLICATED, Functions
from hang_assets.stacks.labels import labels_from_text
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.rules.schema import FOREIGN_CLASS
from hang_assets.warehouse import tables

WHOLE_COLUMNS = {
    tables.FUNCTIONS: ["name", "lib", "file", "line", "noise_class"],
    tables.FUNCTION_IDS: ["function_id", "name"],
    tables.HOTSPOTS: ["hotspot", "name", "lib", "clients", "top_sender_weight"],
}
_DEPENDENCY = "dependency"


class WholeTables:
    """Here a hotspot is its row in `hotspots`, and an id is its row in `ids`."""

    def __init__(
        self, rows: dict[tables.Table, pa.Table], rules: Rules, label_sets: LabelSets, has_same_rules: bool
    ) -> None:
        """Without `has_same_rules`, the day was built with other rules, whose classes of noise have other numbers."""
        self.label_sets, self.hotspots = label_sets, rows[tables.HOTSPOTS]
        self.hotspot_ids = numbers(self.hotspots["hotspot"])
        self.functions = Functions.from_table(rows[tables.FUNCTIONS])
        self.function_ids = numbers(rows[tables.FUNCTION_IDS]["function_id"])
        self.function_names = rows[tables.FUNCTION_IDS]["name"]
        self.ids, self.id_of_function = np.unique(self.function_ids, return_inverse=True)
        self.noise_names = rules.noise_class_names()
        stored_classes = numbers(rows[tables.FUNCTIONS]["noise_class"])
        self.noise_classes = stored_classes if has_same_rules else rules.noise_classes(self.functions)
        self.leaf_names = ["", *self.noise_names, _DEPENDENCY]

        is_noise = self.noise_classes != NONE
        is_vague = self.noise_classes == self.noise_names.index(FOREIGN_CLASS)
        is_vague |= is_noise & numbers(pc.equal(self.functions.names, UNSYMBOLICATED))
        # The root's function is NONE, which finds what is appended here.
        self._class_of_function, self._is_vague = np.append(self.noise_classes, NONE), np.append(is_vague, False)
        self._is_dependency = np.append(rules.dependencies.matches(self.functions) & ~is_noise, False)

    def hotspot_of(self, ids: pa.ChunkedArray) -> Ints:
        codes, distinct = encode(ids)
        return self.hotspot_ids.searchsorted(numbers(distinct)).take(codes)

    def label_set_of(self, labels: pa.ChunkedArray) -> Ints:
        codes, texts = encode(labels.fill_null("{}"))
        sets = [self.label_sets.number_of(labels_from_text(text)) for text in texts.to_pylist()]
        return np.array(sets, np.int32).take(codes)

    def leaves_of(self, nodes: Ints, prefix: Ints, function_of_node: Ints) -> Ints:
        """Class each stack by its innermost frame, as a row of `leaf_names`. A lock that calls the system is a lock."""
        rows = np.arange(len(nodes))
        classes = np.where(self._is_dependency[function_of_node[nodes]], len(self.noise_names), NONE)
        while len(rows):
            functions = function_of_node[nodes]
            found, going = self._class_of_function[functions], self._is_vague[functions]
            classes[rows[found != NONE]] = found[found != NONE]
            rows, nodes = rows[going], prefix[nodes[going]]
        return classes + 1
