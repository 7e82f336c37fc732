"""Read V8's profiles: .cpuprofile old and new, the CPU profiles inside Chrome traces, and .heapprofile.

`time` leaves out `(idle)`, and counts `(program)` and the garbage collector. Where other tools disagree, the last
sample lasts nothing and a lone `(program)` sample is kept, as in speedscope; and samples are sorted by time, as in
DevTools. Bun takes no samples while it waits, so its long gaps are charged to no function. A heap profile's `live` is
V8's own estimate.
"""

from hang_assets.sources.profilers.v8.reader import read

__all__ = ["read"]
