"""Decide how a function is spelled in signatures, and which file and line it is in."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.stacks.columns import Ints, Mask, encode, map_distinct, numbers
from hang_assets.stacks.functions import Functions, clean_name
from hang_assets.stacks.identity.paths import script_path, source_path, with_node_scheme
from hang_assets.stacks.identity.redaction import MAY_BE_PRIVATE, redact, redact_column
from hang_assets.stacks.identity.scripts import SCRIPT_EXTENSION, is_script, split_script_frame
from hang_assets.stacks.naming import hotspot_name
from hang_assets.stacks.naming.rewrites import MAX_NAME_LENGTH
from hang_assets.stacks.rules import Rules

KERNEL_LIB, KERNEL_MARK = "[kernel.kallsyms]", "_[k]"

_MAY_CHANGE = rf"{MAY_BE_PRIVATE}|{SCRIPT_EXTENSION}\b|:\d"


def identify(frames: Functions, rules: Rules) -> tuple[Ints, Functions]:
    """Return the row of each frame's function, and the table of functions. `frames` may repeat, in any order."""
    files, lines = frames.places()
    names = _rewritten(frames.names, rules)
    libs = frames.libs
    if rules.names.redact:
        libs, files = redact_column(libs), redact_column(files)
    if rules.names.relative_paths:
        names = _marked_if_in_kernel(names, frames.libs)
    changing = _flags(pc.match_substring_regex(names, _MAY_CHANGE))
    if rules.names.relative_paths:
        file_rows, paths = encode(files)
        changing |= np.array([*map(is_script, paths.to_pylist()), False])[file_rows]

    rows = np.flatnonzero(changing)
    given = (column.take(rows).to_pylist() for column in (names, files.cast(pa.large_string()), lines))
    spelled = [_spell(name, file, line, rules) for name, file, line in zip(*given, strict=True)]
    names, files, lines = (
        pc.replace_with_mask(column.cast(kind), changing, pa.array([frame[n] for frame in spelled], kind))
        for n, (column, kind) in enumerate(
            [(names, pa.large_string()), (files, pa.large_string()), (lines, pa.int32())]
        )
    )
    if rules.names.relative_paths:
        files = map_distinct(files, source_path)
    return Functions.intern(names, libs, files, lines)


def function_name(frame: str, rules: Rules) -> str:
    """Return the name under which hotspots and findings know a frame, such as one that a user pasted."""
    _, functions = identify(Functions.from_frames([(frame, "")])[1], rules)
    return hotspot_name(functions.names[0].as_py())


def _spell(name: str, file: str | None, line: int | None, rules: Rules) -> tuple[str, str | None, int | None]:
    if rules.names.redact:
        name = redact(name)
    if len(name) > MAX_NAME_LENGTH:
        return name, file, line
    script = split_script_frame(name)
    if not rules.names.relative_paths:
        return (name, file or script.path, line or script.line or None) if script else (name, file, line)
    if script:
        if file == script.path:
            script = script._replace(path=(file := with_node_scheme(script.path)))
        return str(script._replace(path=script_path(script.path))), file or script.path, line or script.line or None
    # Scripts have no namespaces, so only its file tells a function from its namesakes.
    if file and is_script(file):
        return f"{name} {script_path(file)}" + (f":{line}" if line else ""), file, line
    return name, file, line


def _rewritten(names: pa.Array, rules: Rules) -> pa.Array:
    for rewrite in rules.names.rewrite:
        rewritten = pc.replace_substring_regex(names, rewrite.match, clean_name(rewrite.replace))
        names = pc.if_else(pc.equal(rewritten, ""), names, rewritten)
    return names


def _marked_if_in_kernel(names: pa.Array, libs: pa.Array) -> pa.Array:
    """Spell the kernel's functions as folded stacks do, so that none is taken for the program's of that name."""
    lib_rows, distinct = encode(libs)
    in_kernel = _flags(pc.equal(distinct, KERNEL_LIB))[lib_rows]
    if not in_kernel.any():
        return names
    in_kernel &= ~_flags(pc.ends_with(names, KERNEL_MARK)) & ~_flags(pc.match_substring_regex(names, r"^[<(\[]"))
    marked = pc.binary_join_element_wise(names, *(pa.scalar(text, names.type) for text in (KERNEL_MARK, "")))
    return pc.if_else(in_kernel, marked, names)


def _flags(column: pa.Array) -> Mask:
    flags: Mask = numbers(column, null=False).copy()
    return flags
