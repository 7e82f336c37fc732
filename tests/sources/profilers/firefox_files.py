"""One small recording, in the Gecko format and in two older versions of the processed one.

(root) ── load ─┬─ parse app.js ── 0x1234 in libxul.so
                └─ Poll (idle) ── 0x1234
"""

META = {
    "interval": 10,
    "startTime": 1_775_044_800_000,
    "oscpu": "Windows NT 10.0; Win64; x64",
    "categories": [{"name": "Idle"}, {"name": "Other"}],
    "sampleUnits": {"threadCPUDelta": "µs"},
}
LIB = {"name": "xul.dll", "debugName": "xul.pdb", "breakpadId": "abc0"}
PREFIXES, FRAMES = [None, 0, 1, 2, 1, 4], [0, 1, 2, 3, 4, 3]
CATEGORIES = [None, 1, 1, None, 0]
PARSE, NATIVE, IDLE = 2, 3, 5
SAMPLES = [(IDLE, 0, 0, 9000), (PARSE, 10, 5, 9000), (NATIVE, 20, 15, 9000), (PARSE, 30, 25, 500), (None, 40, 0, 9000)]
"""Each is a stack, a time, an event delay and the CPU time since the last."""


def gecko(samples=SAMPLES, version=34, script="parse (https://a.example/app.js:3:14)[2]"):
    def table(names, rows):
        return {"schema": {name: at for at, name in enumerate(names.split())}, "data": [list(row) for row in rows]}

    thread = {
        "name": "GeckoMain",
        "processName": "Web Content",
        "samples": table("stack time eventDelay threadCPUDelta", samples),
        "stackTable": table("prefix frame", zip(PREFIXES, FRAMES, strict=True)),
        "frameTable": table("location category", ([n] if c is None else [n, c] for n, c in enumerate(CATEGORIES))),
        "stringTable": ["(root)", "load", script, "0x7f1234", "Poll"],
    }
    meta = META | {"version": version}
    child = {"meta": meta, "libs": [LIB | {"start": 0x7F0000, "end": 0x800000}], "threads": [thread]}
    return {"meta": meta, "threads": [], "processes": [child]}


def processed(version):
    strings = ["(root)", "load", "parse", "0x1234", "Poll", "https://a.example/app.js"]
    columns = zip(("stack", "time", "eventDelay", "threadCPUDelta"), zip(*SAMPLES, strict=True), strict=True)
    functions = {
        "name": [0, 1, 2, 3, 4],
        "isJS": [False, False, True, False, False],
        "resource": [-1, -1, -1, 0, -1],
        "lineNumber": [None, None, 3, None, None],
        "columnNumber": [None, None, 14, None, None],
    }
    thread = {
        "name": "GeckoMain",
        "processName": "Web Content",
        "samples": {name: list(values) for name, values in columns},
        "stackTable": {"prefix": PREFIXES, "frame": FRAMES},
        "frameTable": {"func": [0, 1, 2, 3, 4], "address": [-1, -1, -1, 0x1234, -1], "category": CATEGORIES},
        "funcTable": functions,
        "resourceTable": {"lib": [0]},
    }
    document = {"meta": META | {"preprocessedProfileVersion": version}, "libs": [LIB], "threads": [thread]}
    if version < 58:
        thread["stringArray"], functions["fileName"] = strings, [None, None, 5, None, None]
    else:
        document["shared"] = {"stringArray": strings, "sources": {"filename": [5]}}
        functions["source"] = [None, None, 0, None, None]
    return document
