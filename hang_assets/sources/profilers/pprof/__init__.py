"""pprof's profile.proto, as Go, Pyroscope's agents and many other profilers write it."""
