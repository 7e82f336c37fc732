"""Known bugs: where they come from, what their tags match, and whether a fixed one has returned."""
