"""Read the text that Linux's `perf script` prints. `perf.data` is refused, since its symbols are not in it.

Any choice of `-F` is read that keeps the command, a thread or process id, and the time or event. `time` is `cpu-clock`
or `task-clock`. The counts of performance and efficiency cores are added, and samples of an idle CPU are left out.
There are no `hangs`, because perf sees neither a thread's blocked time nor where a task ends.
"""
