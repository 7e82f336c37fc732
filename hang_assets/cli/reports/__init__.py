"""Lay out the answers about functions for people: in the terminal, and as a comment on a pull request."""
