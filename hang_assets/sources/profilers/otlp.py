"""OpenTelemetry's profiles are recognised only to be refused."""

import io

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.weighing.request import Request
from hang_assets.stacks.profile import Profile


def refuse(_stream: io.BufferedReader, _request: Request) -> Profile:
    raise UnreadableInputError(
        "it is OTLP (OpenTelemetry), which is not read: its profile format is alpha, its fields move between versions, "
        "and a file does not say which it has. Have the profiler write pprof, JFR or folded stacks instead"
    )
