"""This package is the `hang-assets` command. It reads arguments and prints answers, and leaves the work to others."""

from hang_assets.cli.app import main

__all__ = ["main"]
