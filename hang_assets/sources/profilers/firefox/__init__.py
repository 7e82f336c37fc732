"""Read the Firefox Profiler's formats: Gecko, from Firefox, and processed, from its viewer and samply.

Newer versions than we know are refused, since tables move between versions. `wall` is each sample's weight times the
interval, as the viewer counts it, and `time` leaves out the samples that were asleep. `hangs` come from the samples'
event delay, which only Firefox records; the time that an event spent queued is no part of its hang. Markers, the
allocations beside the samples, and the binary `.jslb` container are not read.
"""

from hang_assets.sources.profilers.firefox.reader import read

__all__ = ["read"]
