"""A hotspot's name is what stays the same of a function's spelling across builds, compilers and platforms."""

from hang_assets.stacks.naming.ids import hotspot_id, id_text, parse_id
from hang_assets.stacks.naming.languages import hotspot_name

NO_STACK = "(no stack)"
"""This names the hotspot of the empty signature."""

__all__ = ["NO_STACK", "hotspot_id", "hotspot_name", "id_text", "parse_id"]
