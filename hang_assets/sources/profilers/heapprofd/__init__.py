"""Heap profiles in Perfetto traces: native heaps and ART's sampled Java heap. They need the extra `perfetto`."""
