"""Read Perfetto's native heaps and ART's sampled Java heap. They need the extra `perfetto`.

Counters are cumulative, so each stack counts once, with its last value. ART reports no frees, so `live` leaves its heap
out, and `peak` is the only measure of a dump-at-max trace. Lost data, undefined stacks and an unfinished last dump give
warnings, and the rest counts. Deobfuscation covers apps under `/data/app` and the JIT cache, but neither preinstalled
apps nor R8's merged classes.
"""
