"""The page asks Python for diffs and verdicts. The server answers on demand, and the site holds some answers."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

from msgspec import Struct

Answerer = Callable[[str, Mapping[str, list[str]]], object]
"""It takes a command's name and a query, and returns the answer or raises a HangAssetsError."""


class Question(Struct):
    command: Literal["diff", "verdict"]
    dataset: str
    thread: str
    given: dict[str, str]
    where: list[str] = []

    def query(self) -> dict[str, list[str]]:
        single = {"dataset": self.dataset, "thread": self.thread, **self.given}
        return {name: [value] for name, value in single.items()} | {"where": self.where}


class PublishedAnswer(Struct):
    question: Question
    made_from: str
    """This is a fingerprint of the question and of all that its answer depends on."""
    answer: Any
    """It is None if the command refused."""
