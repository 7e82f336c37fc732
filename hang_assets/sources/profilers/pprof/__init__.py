"""Read pprof's profile.proto, as Go, Pyroscope's agents and many other profilers write it.

The default measure is the file's default sample type, or else its last. A type with negative values is a difference
between two profiles, and is refused. Text labels become annotations.

Go's allocation, block and mutex profiles are running totals. Two files are of one process if their randomised load
addresses are equal or, without such addresses, if their labels are equal and no stack has less in the later one. Files
whose values often fall are already differences, as Pyroscope's are, and count whole.

An address without a name is resolved from Breakpad files where its mapping has a build id. lld loads code further on
than it lies in the file, so for such a module the profile must list its first mapping too.
"""
