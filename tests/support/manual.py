"""Examples are taken from the manual as they are printed."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def blocks(markdown, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", markdown)
