"""Source maps and ProGuard mappings give a minified function the name that its author gave it."""

from hang_assets.symbols.maps.finding import WantedMap, has_appeared, map_for, unminify, without_map
from hang_assets.symbols.maps.frames import Chain, Position

__all__ = ["Chain", "Position", "WantedMap", "has_appeared", "map_for", "unminify", "without_map"]
