"""Turn V8's nodes, flat or nested, into a call tree of script frames."""

import re
import urllib.parse
from collections.abc import Iterable, Iterator

from hang_assets.sources.profilers.v8.schema import CallFrame, NestedNode, Node
from hang_assets.sources.profilers.weighing.call_tree import NodeTree
from hang_assets.sources.profilers.weighing.frames import V8_LIB, make_frame
from hang_assets.stacks.profile import Frame

IDLE, PROGRAM, COLLECTOR = Frame("(idle)"), Frame("(program)"), Frame("(garbage collector)")

_ROOT = Frame("(root)")

# A query changes between runs and may hold a token. A data URL holds the whole script.
_UNSTABLE_URL_PART = re.compile(r"[?#].*|(?<=^data:).*", re.DOTALL)
_FILE_PATH = re.compile(r"[/\\]|[A-Za-z]:[/\\]")


def build_tree(nodes: Iterable[Node]) -> NodeTree:
    tree = NodeTree()
    for node in nodes:
        tree.frames[node.id] = (_script_frame(node.call_frame),)
        tree.parents.update(dict.fromkeys(node.children, node.id))
        if node.parent is not None:
            tree.parents[node.id] = node.parent
    for node_id in tree.frames.keys() - tree.parents.keys():
        if tree.frames[node_id] == (_ROOT,):
            tree.frames[node_id] = ()
    return tree


def flatten(head: NestedNode) -> Iterator[tuple[Node, NestedNode]]:
    """Yield each nested node as a flat one, beside the original. Nodes with no id are given negative ones."""
    pending: list[tuple[NestedNode, int | None]] = [(head, None)]
    spare_id = 0
    while pending:
        nested, parent = pending.pop()
        spare_id -= 1
        node_id = spare_id if nested.id is None else nested.id
        call_frame = nested.call_frame or CallFrame(
            nested.function_name, nested.url, nested.line_number - 1, nested.script_id
        )
        yield Node(node_id, call_frame, parent=parent, hit_count=nested.hit_count), nested
        pending += ((child, node_id) for child in reversed(nested.children))


def _script_frame(call: CallFrame) -> Frame:
    """Spell a frame `name path/file.js:12`, with the line on which the function starts. Built-ins have no script."""
    name = call.function_name or "(anonymous)"
    if not call.url:
        is_built_in = call.script_id in (0, "0") and not name.startswith("(")
        return make_frame(name, V8_LIB if is_built_in else "")
    line = f":{call.line_number + 1}" if call.line_number >= 0 else ""
    path = _script_path(call.url)
    return make_frame(f"{name} {path}{line}", file=path, line=call.line_number + 1, column=call.column_number + 1)


def _script_path(url: str) -> str:
    if _FILE_PATH.match(url):
        return url
    url = _UNSTABLE_URL_PART.sub("", url)
    return urllib.parse.unquote(url.removeprefix("file://")) if url.startswith("file://") else url
