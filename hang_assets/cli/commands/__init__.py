"""Each module defines a command, or a few that belong together. `cli/app.py` lists them."""
