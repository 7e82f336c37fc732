"""This package finds the function that a recorded frame stands for, whichever machine and build it ran on.

A frame's function depends on that frame and its callers alone, never on what else was sampled. Otherwise a function
would lose its name on a day when a neighbour happened to be absent, and would look fixed.
"""

from hang_assets.stacks.identity.anonymous import CallerNamer
from hang_assets.stacks.identity.redaction import redact, redact_hangs
from hang_assets.stacks.identity.spelling import function_name, identify

__all__ = ["CallerNamer", "function_name", "identify", "redact", "redact_hangs"]
