"""The `findings`, `verdict` and `diff` commands."""

COMMANDS = ()
