"""Look up offsets in Breakpad's symbol files.

A file is scanned once for its `outline`. Inlines, names and places are then read only for the functions that were hit.
"""

from hang_assets.symbols.breakpad.lookup import Resolved, look_up

__all__ = ["Resolved", "look_up"]
