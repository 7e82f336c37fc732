"""`processed_profile` turns raw stacks into each thread's signatures.

`processed_profile.py` does this for a day in the warehouse, and `profiles.py` for profiles in memory. Both describe
their work as a `Job`, and the other modules know nothing else.

    symbolication/   resolves each distinct frame of the day once
    runs.py          trims a batch of hangs at a time (hangs.py), and sets it aside, sorted by signature
    threads.py       cuts the sorted runs at the same signatures, so that each piece can be merged alone
    storing.py       writes the pieces end to end
"""

from hang_assets.pipeline.daily.processing.processed_profile import build_processed_profile

__all__ = ["build_processed_profile"]
