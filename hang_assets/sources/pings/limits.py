"""The most that pings may hold. Each is well above what Firefox sends."""

MAX_PING_BYTES = 16 * 2**20
"""Mozilla's ingestion caps a ping at 8 MB."""

MAX_LABEL_LENGTH = 16_384
"""For a frame's label, a module's name, and a hang's thread, runnable or annotations."""

MAX_DURATION_MS = 2**32
"""Keeps a day's sum of microseconds within 64 bits."""

MAX_LINES_PER_PIECE = 500_000
"""In 24 MiB of a file. So many lines would average 50 bytes, and the smallest ping has three times that."""
