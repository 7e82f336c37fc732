"""This package finds what is behind a step: the function, whether its time only moved, and where it concentrates.

`walk` is the way in. It asks a step's `surroundings`, which read the `evidence`.
"""
