"""These limits on a ping are all well above what Firefox sends."""

MAX_PING_BYTES = 16 * 2**20
"""Mozilla's ingestion caps a ping at 8 MB."""

MAX_TEXT_LENGTH = 16_384
"""This holds for a frame's label, a module's name, and a hang's thread, runnable or annotations."""

MAX_LABELS = 64
"""A hang report or an upload may have so many labels."""

MAX_DURATION_MS = 2**32
"""This keeps a day's sum of microseconds within 64 bits."""

MAX_LINES_PER_PIECE = 500_000
"""So many lines in 24 MiB would average 50 bytes, which is less than any ping or report has."""
