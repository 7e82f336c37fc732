"""Match the lines of `perf script`, whose columns vary with its version and with `-F`."""

import re

from hang_assets.sources.profilers.weighing.demangling import demangled
from hang_assets.sources.profilers.weighing.frames import KERNEL_LIB, UNKNOWN, make_frame, native_frame
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.profile import Frame

RAW_MAGIC = (b"PERFILE2", b"2ELIFREP")
JIT_LIB = "[jit]"
"""This stands for `/tmp/perf-PID.map` and the like, whose names differ in every run."""

INLINED = "inlined"

# A command may hold spaces and digits, so it ends only where the rest of the line fits.
_THREAD = r"\s*+(?P<command>.{1,64}?)\s++(?:-?\d{1,10}/)?(?P<thread>-?\d{1,10})\s++(?:\[-?\d++\]\s++)?"
_TIME = r"(?:[A-Za-z]{1,6}\s++)?(?:\d{4}-\d\d-\d\d [\d:.]++\s++)?(?P<seconds>\d{1,12}\.\d{1,9}):(?!\S)"
_PERIOD_AND_EVENT = r"\s*+(?:(?P<period>\d{1,20})\s++)?(?![\d.]++:)(?P<event>[!-9;-~][!-~]{0,200}):(?!\S)"
SAMPLE = re.compile(rf"{_THREAD}(?:{_TIME})?(?:{_PERIOD_AND_EVENT}|(?(seconds)|(?!)))")
"""This matches the start of a sample's first line. It needs a time or an event."""

SOURCE_LINE = re.compile(r"\s++(?:(?P<file>.*):(?P<line>\d{1,10})|.*\[[0-9a-f]++\]|\S*:\??)(?: \([\w ]++\))*\s*")
"""`-F +srcline` prints such a line under each frame."""

_FRAME = re.compile(r"\s*+(?P<address>[0-9a-f]{1,16})(?:\s++(?P<rest>.*))?")
_MODULE = re.compile(r"(?P<symbol>.*)(?:^|\s)\((?P<module>[/\[].*|[\w.+-]++)\)")
_OFFSET = re.compile(r"\+0x[0-9a-f]++$")
_KERNEL = re.compile(r"\[(?:guest\.)?kernel|.*(?:/vmlinux[^/]*+|\.ko(?:\.\w++)?)$")
_JIT = re.compile(r".*/(?:perf-\d++\.map|jitted-\d++-\d++\.so)$")


def is_perf(head: bytes) -> bool:
    if head.startswith(RAW_MAGIC):
        return True
    text = head.decode(errors="replace")
    if re.match(r"\s*+# =+\s++# captured on", text):
        return True
    first = next((line for line in text.splitlines() if line.strip() and not is_comment(line)), "")
    match = SAMPLE.match(first)
    # With no time, `work 12 items: 40` could as well be a folded stack.
    return bool(match and (match["seconds"] or not first.split()[-1].isdigit()))


def is_comment(line: str) -> bool:
    return line[:2].rstrip() == "#"


def parse_frame(text: str) -> tuple[str, Frame] | None:
    """Return the address and frame of `address symbol+offset (module)`. An inlined frame has INLINED for its lib."""
    if not (match := _FRAME.fullmatch(text.rstrip())):
        return None
    address, symbol, module = match["address"], match["rest"] or "", ""
    if symbol.endswith(")") and (parts := _MODULE.fullmatch(symbol)):
        symbol, module = parts["symbol"].rstrip(), parts["module"]
    symbol = _OFFSET.sub("", symbol)
    if module == "[unknown]":
        module = ""
    elif _KERNEL.match(module) or (module.startswith("[") and len(address) == 16 and address.startswith("ffff")):
        module = KERNEL_LIB
    elif _JIT.match(module):
        module = JIT_LIB
    if symbol in ("", "[unknown]"):
        # The text has no build ids, so an address could never be resolved, and it differs in every build.
        return address, native_frame(UNSYMBOLICATED, module, "") if module else UNKNOWN
    return address, native_frame(demangled(symbol), module, "") if module else make_frame(demangled(symbol))
