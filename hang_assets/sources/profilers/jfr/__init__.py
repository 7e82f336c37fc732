"""Java Flight Recorder files, as the JDK and async-profiler write them. Reading them needs no JDK."""
