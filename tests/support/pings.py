"""Small pings and symbol files, written as users' would be."""

import itertools
import json

DATE = "2026-04-01"
XUL = ["xul.pdb", "0123456789ABCDEF4C4C44205044422E1"]

_serial = itertools.count(1)


def uuid(number):
    return f"00000000-0000-4000-8000-{number:012d}"


def hang(*stack, ms=200, thread="Gecko", **fields):
    """Frames are root first: a string is a label, and an integer is an offset into module 0."""
    frames = [
        {"frame": f} if isinstance(f, str) else {"frame": f"{f:x}", "module": 0} if isinstance(f, int) else f
        for f in stack
    ]
    return {"duration": ms, "thread": thread, "process": "default", "stack": frames} | fields


def ping(*hangs, date=DATE, client=1, os="Windows", document=None, modules=(XUL,)):
    """A BigQuery row."""
    return {
        "document_id": uuid(document or 10**9 + next(_serial)),
        "submission_timestamp": f"{date} 12:00:00.000000 UTC",
        "client_info": {
            "os": os,
            "os_version": "10.0",
            "architecture": "x86_64",
            "app_build": f"{str(date).replace('-', '')}093000",
            "client_id": uuid(client),
        },
        "metrics": {"object": {"hangs_modules": list(modules), "hangs_reports": list(hangs)}},
    }


def report_hang(*functions, ms=200):
    return {"duration_ms": ms, "frames": [{"function": name, "file": "app.py", "line": 1} for name in functions]}


def report(*hangs, **fields):
    """One of our own hang reports, of a minute."""
    heading = {"format": "hang-report/1", "id": uuid(next(_serial)), "time": f"{DATE}T12:00:00Z", "observed_ms": 60_000}
    return heading | {"hangs": list(hangs)} | fields


def lines(pings):
    return b"".join((p if isinstance(p, bytes) else json.dumps(p).encode()) + b"\n" for p in pings)


def write_pings(path, pings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(lines(pings))
    return path


def symbol_text(*records, module=XUL):
    return "".join(f"{line}\n" for line in (f"MODULE windows x86_64 {module[1]} {module[0]}", *records))


def write_symbols(folder, *records, module=XUL):
    path = folder / module[0] / module[1] / f"{module[0].removesuffix('.pdb')}.sym"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(symbol_text(*records, module=module))
    return path
