"""Turn a job's frames and hangs into one thread's signatures."""

from dataclasses import dataclass

from hang_assets.pipeline.daily.processing.frames import DayFrames
from hang_assets.pipeline.daily.processing.hangs import DayHangs, collect_hangs
from hang_assets.pipeline.daily.processing.job import Job
from hang_assets.stacks.columns import Ints, encode_rows
from hang_assets.stacks.identity import name_by_callers
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.rules.trimming import Trimmer
from hang_assets.stacks.thread_profile import ThreadProfile, build_thread_profile


@dataclass(frozen=True)
class Threads:
    rules: Rules
    frames: DayFrames
    trimmer: Trimmer
    day: DayHangs

    @staticmethod
    def of(job: Job, frames: DayFrames) -> "Threads":
        trim_rules = Rules() if job.traits.is_trimmed else job.rules
        trimmer = Trimmer.of(trim_rules, frames.calls.functions, frames.calls.function)
        return Threads(job.rules, frames, trimmer, collect_hangs(job, frames, trimmer))

    def profile(self, name: str, rows: Ints) -> ThreadProfile:
        """Build the thread whose hangs are these rows of the day's."""
        day, frames = self.day, self.frames
        stack_of_hang, examples = encode_rows(day.stack_of_hang[rows])
        stacks = day.stacks.take(day.stack_of_hang[rows[examples]])
        trimmed = Ragged.concat([self.trimmer.trim(slab.expand(frames.chains)) for _, slab in stacks.slabs()])
        calls, trimmed = name_by_callers(frames.calls, trimmed, self.rules)
        return build_thread_profile(name, calls, trimmed, stack_of_hang, day.hangs.drop_columns("thread").take(rows))
