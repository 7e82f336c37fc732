"""The watcher is a thread that samples the watched ones, and gathers their hangs into reports."""

import threading
import time
from collections.abc import Callable
from types import FrameType

from hang_monitor.gil import CpuSurvey
from hang_monitor.hangs import Hang, HangFinder
from hang_monitor.loops import is_running_a_loop
from hang_monitor.reports import HANG_REPORT_SECONDS, Report
from hang_monitor.sending import Sender, warn
from hang_monitor.stacks import innermost_frames, read_stack
from hang_monitor.tasks import WatchedThread, thread_name
from hang_monitor.ticks import Tick, Ticker

QUIET_REPORT_SECONDS = 60
"""A report with no hang is sent this often, since it says for how long the program was observed. The first few
come sooner, or a short-lived program that is killed would be heard of only if it hung."""
LONGEST_REPORT_SECONDS = 3600
MAX_HANGS = 100

# Each waking takes the GIL from the program, so the watcher is slow until it finds a task that has run for a while.
_SLOW_INTERVAL, _SLOW_TICKS_PER_THRESHOLD = 0.05, 2.5
_FAST_INTERVAL, _SUSPICIOUS_SHARE_OF_THRESHOLD = 0.01, 0.25
_LONGEST_SLEEP = 0.5
"""A loop that is making progress can keep the watcher asleep for this many seconds."""


class Watcher:
    def __init__(self, threshold: float, new_report: Callable[[], Report], sender: Sender) -> None:
        self._threshold, self._new_report, self._sender = threshold, new_report, sender
        self._finders: list[HangFinder] = []
        self._report = new_report()
        self._quiet_seconds = HANG_REPORT_SECONDS
        self._survey = CpuSurvey()
        self._slow_interval = min(_SLOW_INTERVAL, threshold / _SLOW_TICKS_PER_THRESHOLD)
        self._ticker = Ticker(self._slow_interval)
        self._ticker.latest_start = time.perf_counter() + _LONGEST_SLEEP
        self._thread = threading.Thread(target=self._run, name="hang-monitor", daemon=True)
        self._thread.start()

    def watch(self) -> WatchedThread:
        """Watch the calling thread. One that C code started may come again, since it can lose its thread-local data."""
        thread = threading.current_thread()
        if known := [finder.watched for finder in self._finders[:] if finder.watched.thread is thread]:
            return known[0]
        finder = HangFinder(WatchedThread(self._threshold, self._note_progress), self._threshold)
        self._finders.append(finder)
        return finder.watched

    def stop(self, seconds: float) -> None:
        """Send the last report, and wait up to `seconds` for it to be delivered."""
        self._ticker.stop()
        self._thread.join(seconds)
        self._sender.close(seconds)

    def _note_progress(self) -> float:
        """Let the watcher sleep on while the only watched thread keeps starting callbacks. That thread calls this."""
        if len(self._finders) == 1:
            self._ticker.put_off()
        self._ticker.give_way()
        return time.perf_counter() + self._slow_interval / 2

    def _run(self) -> None:
        for tick in self._ticker:
            try:
                self._sample(tick)
                self._send_if_due()
                if not self._is_suspicious() and not any(own.watched.long_tasks for own in self._finders[:]):
                    self._ticker.latest_start = tick.end + _LONGEST_SLEEP
            except Exception as error:  # noqa: BLE001 - The application must not suffer for our faults.
                warn(f"a sample was lost to {type(error).__name__}")
        self._report.hangs += self._ongoing()
        self._sender.send(self._report.id, self._report.encode())

    def _sample(self, tick: Tick) -> None:
        self._report.seconds += tick.skipped + tick.end - tick.start - tick.paused
        finders = self._finders[:]
        if not tick.gil_was_held and tick.end < self._survey.due and all(own.is_quiet(tick) for own in finders):
            return
        tasks = [finder.watched.task for finder in finders]
        needs_frames = tick.gil_was_held or any(tasks) or any(finder.watched.loop_frame for finder in finders)
        frames = innermost_frames() if needs_frames else {}
        for finder, task in zip(finders, tasks, strict=True):
            watched = finder.watched
            is_alive = _is_alive(watched.thread)
            is_in_python = is_alive and watched.thread.ident in frames
            frame = frames.get(watched.thread.ident or 0) if watched.task is task else None
            own_tick = tick
            if hang := self._held_by_another(tick, watched, frames):
                self._report.hangs.append(hang)
                own_tick = tick._replace(paused=hang.seconds, gil_was_held=False)
            self._report.hangs += finder.advance(own_tick, task if is_in_python else None, frame)
            if not is_alive and not watched.long_tasks:
                self._finders.remove(finder)
        self._survey.refresh(tick.end)
        fast_interval = min(_FAST_INTERVAL, self._slow_interval)
        self._ticker.interval = fast_interval if self._is_suspicious() else self._slow_interval

    def _is_suspicious(self) -> bool:
        """Say whether a task has run for so long that it could be a hang soon after the next slow tick."""
        least = _SUSPICIOUS_SHARE_OF_THRESHOLD * self._threshold
        return any(finder.trace and finder.trace.seconds >= least for finder in self._finders[:])

    def _held_by_another(self, tick: Tick, watched: WatchedThread, frames: dict[int, FrameType]) -> Hang | None:
        """A call that keeps the GIL in any thread freezes the watched one, and is charged to the holder's stack."""
        seconds = tick.end - tick.start - tick.interval / 2
        if not tick.gil_was_held or seconds < self._threshold:
            return None
        was_at_work = watched.task or watched.long_tasks or watched.loop_frame
        if not was_at_work and not is_running_a_loop(frames.get(watched.thread.ident or 0)):
            return None
        holder = self._survey.busier_than(watched.thread, at_least=seconds / 10)
        stack = read_stack(frames.get(holder.ident or 0)) if holder else ()
        return Hang(seconds, thread_name(watched.thread), {"gil": "held by another thread"}, stack) if stack else None

    def _ongoing(self) -> list[Hang]:
        return [hang for finder in self._finders for hang in finder.ongoing()]

    def _send_if_due(self) -> None:
        """While a hang goes on, its report stays open, and each new version replaces the last."""
        report = self._report
        traces = [f.trace for f in self._finders if f.trace and f.trace.seconds >= self._threshold]
        if report.seconds < (report.next_version if report.hangs or traces else self._quiet_seconds):
            return
        ongoing = self._ongoing()
        self._sender.send(report.id, report.encode(ongoing))
        if ongoing and report.seconds < LONGEST_REPORT_SECONDS and len(report.hangs) < MAX_HANGS:
            longest = max(hang.seconds for hang in ongoing)
            report.next_version = report.seconds + min(max(longest / 10, HANG_REPORT_SECONDS), QUIET_REPORT_SECONDS)
        else:
            for trace in traces:
                trace.restart()
            self._report = self._new_report()
            self._quiet_seconds = min(2 * self._quiet_seconds, QUIET_REPORT_SECONDS)


def _is_alive(thread: threading.Thread) -> bool:
    """A thread that C code started always claims to be."""
    return thread in threading.enumerate() if isinstance(thread, threading._DummyThread) else thread.is_alive()
