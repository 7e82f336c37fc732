"""This package gathers the known bugs, matches their tags, and notices when a fixed one has returned."""
