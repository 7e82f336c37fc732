"""Source maps and ProGuard mappings give a minified function the name that its author gave it."""

from hang_assets.symbols.maps.frames import Chain, Position
from hang_assets.symbols.maps.lookup import WantedMap, has_appeared, map_for, unminify, without_map

__all__ = ["Chain", "Position", "WantedMap", "has_appeared", "map_for", "unminify", "without_map"]
