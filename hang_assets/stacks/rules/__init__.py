"""Rules are data. They say which hangs count, how stacks are trimmed, and which frames are noise."""

from hang_assets.stacks.rules.loading import load_rules
from hang_assets.stacks.rules.schema import Pattern, Rules

__all__ = ["Pattern", "Rules", "load_rules"]
