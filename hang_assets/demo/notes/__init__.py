"""Notes is a small real application, one of whose releases adds a freeze.

`history.toml` has its commits. `recording.json` has the hangs that the monitor found in one run of each release, and
`recording.py` makes it. The demo deals those hangs out to invented users over two weeks.
"""

from hang_assets.demo.notes.reports import FROZEN_FUNCTION, write_notes

__all__ = ["FROZEN_FUNCTION", "write_notes"]
