"""The sampling profiler uses the monitor's ticks and stacks, but keeps every sample."""

import json
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from hang_monitor.stacks import MAX_DEPTH, Frame, Stack, innermost_frames, is_in_debugger, read_stack
from hang_monitor.tasks import thread_name
from hang_monitor.ticks import Ticker


class Profiler:
    """Sample the wall time of `threads`, or of every thread. A stack deeper than `depth` keeps its innermost frames.

    It may be started and stopped many times, or used in a `with` block, and its samples add up.
    """

    def __init__(
        self, threads: Iterable[threading.Thread] | None = None, *, depth: int = MAX_DEPTH, interval_ms: float = 10
    ) -> None:
        if depth < 1 or not interval_ms > 0:
            raise ValueError("depth and interval_ms must be above 0")
        self._threads = None if threads is None else list(threads)
        self._depth, self._interval = depth, interval_ms / 1000
        self._seconds: dict[str, dict[Stack, float]] = defaultdict(lambda: defaultdict(float))
        self._running: tuple[Ticker, threading.Thread] | None = None
        self._process = os.getpid()

    def start(self) -> None:
        if not self._running:
            ticker = Ticker(self._interval)
            thread = threading.Thread(target=self._run, args=(ticker,), name="hang-monitor-profiler", daemon=True)
            self._running = ticker, thread
            thread.start()

    def stop(self) -> None:
        running, self._running = self._running, None
        if self._process != os.getpid():
            # A forked child must not save its parent's samples again.
            self._process = os.getpid()
            self._seconds.clear()
        elif running:
            ticker, thread = running
            ticker.stop()
            thread.join()

    def save(self, folder: str | os.PathLike[str]) -> Path | None:
        """Stop, and write the samples, if any, to a new file in speedscope's format. Its name holds the date."""
        self.stop()
        if not self._seconds:
            return None
        name = f"{time.strftime('%Y-%m-%dT%H%M%S', time.gmtime())}-{os.urandom(4).hex()}.speedscope.json"
        path, draft = Path(folder, name), Path(folder, f".{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps(self._speedscope(), ensure_ascii=False), encoding="utf-8", errors="replace")
        return draft.replace(path)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def _run(self, ticker: Ticker) -> None:
        for tick in ticker:
            frames = innermost_frames()
            for thread in threading.enumerate() if self._threads is None else self._threads:
                if thread.is_alive() and not thread.name.startswith("hang-monitor"):
                    stack = read_stack(frames.get(thread.ident or 0), self._depth)
                    if stack and not is_in_debugger(stack):
                        self._seconds[thread_name(thread)][stack] += tick.end - tick.start - tick.paused
            del frames

    def _speedscope(self) -> dict[str, object]:
        numbers: dict[Frame, int] = {}
        profiles = [
            {
                "type": "sampled",
                "name": thread,
                "unit": "milliseconds",
                "startValue": 0,
                "endValue": round(1000 * sum(seconds.values()), 3),
                "samples": [[numbers.setdefault(frame, len(numbers)) for frame in stack] for stack in seconds],
                "weights": [round(1000 * weight, 3) for weight in seconds.values()],
            }
            for thread, seconds in self._seconds.items()
        ]
        frames = [
            {key: value for key, value in zip(("name", "file", "line"), frame, strict=True) if value}
            for frame in numbers
        ]
        return {
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "exporter": "hang-monitor",
            "shared": {"frames": frames},
            "profiles": profiles,
        }
