"""The `hang-assets` command: arguments and printing, and no logic."""

from hang_assets.cli.app import main

__all__ = ["main"]
