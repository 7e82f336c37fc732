"""`python -m hang_monitor` runs a script or a module as Python would, and watches it."""

import argparse
import atexit
import runpy
import sys
from pathlib import Path
from types import ModuleType

from hang_monitor import Profiler, start
from hang_monitor.monitor import THRESHOLD_MS, Options


def main() -> None:
    parser = _parser()
    given = parser.parse_args()
    if not given.to and not given.profile:
        parser.error("give --to, --profile or both")
    if not given.module and not Path(given.program).is_file():
        parser.error(f"there is no script {given.program}. For a module, write -m {given.program}")
    if given.to:
        try:
            Options.checked(given.to, dict(given.label), given.client, given.threshold_ms)
        except ValueError as error:
            parser.error(str(error))
        start(given.to, labels=dict(given.label), client=given.client, threshold_ms=given.threshold_ms)
    if given.profile:
        profiler = Profiler()
        profiler.start()
        atexit.register(profiler.save, Path(given.profile).resolve())
    sys.argv = [given.program, *given.arguments]
    if given.module:
        runpy.run_module(given.program, run_name="__main__", alter_sys=True)
    else:
        _run_script(Path(given.program).absolute())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m hang_monitor", description="Run a Python program, and report where it freezes.", allow_abbrev=False
    )
    add = parser.add_argument
    add("--to", metavar="FOLDER_OR_URL", help="where hang reports go: a folder, or http://HOST:PORT/upload/DATASET")
    add("--label", metavar="KEY=VALUE", type=_label, action="append", default=[], help="such as release=2.4.0")
    add("--client", metavar="ID", help="this user or machine (default: a random id for each process)")
    add("--threshold-ms", metavar="MS", type=float, default=THRESHOLD_MS, help="the shortest hang (default: 128)")
    add("--profile", metavar="FOLDER", help="sample every thread throughout, and save a profile there at exit")
    add("-m", dest="module", action="store_true", help="the program is a module")
    add("program", help="the script")
    add("arguments", nargs=argparse.REMAINDER, help="the program's own arguments")
    return parser


def _label(text: str) -> tuple[str, str]:
    key, _, value = (part.strip() for part in text.partition("="))
    if not key or not value:
        raise argparse.ArgumentTypeError(f"write a label as key=value, not {text!r}")
    return key, value


def _run_script(path: Path) -> None:
    """Unlike `runpy.run_path`, leave the script as `__main__` for its threads and exit handlers."""
    if not sys.flags.safe_path:
        sys.path[0] = str(path.resolve().parent)
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))


if __name__ == "__main__":
    main()
