"""Read Perfetto's native heaps and ART's sampled Java heap. They need the extra `perfetto`."""
