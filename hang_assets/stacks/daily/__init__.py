"""This package names, writes, reads and validates the daily file that Mozilla's dashboards read."""

import datetime as dt


def daily_file_name(tag: str, date: dt.date) -> str:
    return f"hangs_{tag}_{date:%Y%m%d}.json"


def current_file_name(tag: str) -> str:
    return f"hangs_{tag}_current.json"
