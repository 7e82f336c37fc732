"""Lead from a change in the stacks to its place in the source, the commits that may have caused it, and its owners.

A clone is read through libgit2, which runs no hook and no configured program. Nothing is fetched or checked out.
"""
