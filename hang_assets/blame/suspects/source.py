"""Find the functions and constants of one version of a source file, and the code of each."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node, QueryCursor

from hang_assets.blame.suspects.languages import language_of

QualifiedName = tuple[str, ...]
"""This is a definition's name, after those of the classes and functions around it."""
TOP_LEVEL: QualifiedName = ()
"""This names what is outside every function, or the whole file if we do not know its language."""

Code = tuple[tuple[str, int], ...]
"""Code is its tokens, each with its depth in the syntax tree. Comments and layout leave no trace in it."""

_SCOPES = re.compile(r"class|module|namespace_definition|struct_specifier|(impl|mod|trait)_item|(enum|record)_decl")
_BINDINGS = re.compile(r"variable_declarator|assignment_expression|pair|(public_)?field_definition")
_WITHOUT_EFFECT = re.compile(r"\w*comment|import_\w+|use_declaration|preproc_include")
_IMPORT = re.compile(r"(import|from|(pub )?use|#\s*include|require\w*)\b|(const|let|var)[^=]*=\s*require\(")
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")
WORD = re.compile(r"[\w$~]+")
_NAME_FIELDS = ("name", "declarator", "left", "key", "property")
_END = b"\n\0\n"
_LAYOUT = {",", ";", '"', "'", ""}


class Source:
    def __init__(self, path: str, text: bytes) -> None:
        self.text, self._language = text, language_of(path)
        self.functions: dict[QualifiedName, list[Node]] = defaultdict(list)
        """Overloads share a name. An anonymous function is part of the named one around it."""
        self.values: dict[QualifiedName, list[Node]] = defaultdict(list)
        if self._language:
            self._root = self._language.parser.parse(text).root_node
            found = QueryCursor(self._language.query).captures(self._root)
            self._define(found.get("function", []), found.get("value", []))

    @property
    def is_parsed(self) -> bool:
        return self._language is not None

    def code(self, name: QualifiedName) -> Code | None:
        """Return the code of a definition, without the functions that it defines. None says that there is none."""
        if name == TOP_LEVEL and not self._language:
            return tuple((word, 0) for word in self.text.decode(errors="replace").split()) or None
        nodes = [self._root] if name == TOP_LEVEL else self._nodes(name)
        return tuple(token for node in nodes for token in self._tokens(node)) or None

    def excerpt(self, name: QualifiedName) -> bytes | None:
        """Return text whose presence in another version, `with_ends_marked`, shows that the definition is the same.

        It takes in the lines on either side, since a decorator or a last statement may have been added.
        """
        if not (nodes := self._nodes(name)):
            return None
        text = with_ends_marked(self.text)
        start = text.rfind(b"\n", 0, len(text[: len(_END) + nodes[0].start_byte].rstrip()))
        following = re.compile(rb"\n\s*\S.*\n").search(text, len(_END) + nodes[-1].end_byte)
        return text[start : following.end() if following else None]

    def imported_words(self) -> set[str]:
        """Gather the words of the statements that bring in other files."""
        statements = (_text(node) for node in self._root.children) if self._language else ()
        return {word for text in statements if _IMPORT.match(text) for word in WORD.findall(text)}

    def line_of(self, name: QualifiedName) -> int | None:
        return next((self._line(node.start_byte) for node in self._nodes(name)), None)

    def function_at(self, line: int) -> QualifiedName:
        """Name the innermost function that holds a line."""
        start = sum(map(len, self.text.splitlines(keepends=True)[: line - 1]))
        end = start + len(self.text[start:].partition(b"\n")[0])
        around = [
            (node.start_byte, name)
            for name, nodes in self.functions.items()
            for node in nodes
            if node.start_byte <= end and start < node.end_byte
        ]
        return max(around, default=(0, TOP_LEVEL))[1]

    def _nodes(self, name: QualifiedName) -> list[Node]:
        return self.functions.get(name) or self.values.get(name) or []

    def _line(self, byte: int) -> int:
        return self.text.count(b"\n", 0, byte) + 1

    def _define(self, functions: list[Node], values: list[Node]) -> None:
        self._function_ids: set[int] = set()
        function_ids = {node.id for node in functions}
        named: list[tuple[int, QualifiedName]] = []  # The end and the name of each named function that we are in.
        for node in sorted(functions + values, key=lambda node: (node.start_byte, -node.end_byte)):
            while named and named[-1][0] <= node.start_byte:
                named.pop()
            if node.id not in function_ids:
                bound = node.child_by_field_name("value")
                if not named and not (bound and bound.id in function_ids) and (own := _own_name(node)):
                    self.values[_scope(node) + own].append(node)
                continue
            if own := _function_name(node):
                name = (named[-1][1] if named else ()) + _scope(node) + own
                # Profilers call a constructor by the name of its class.
                name = name[:-1] if name[-1] == "constructor" and len(name) > 1 else name
                named.append((node.end_byte, name))
            elif named:
                continue
            else:
                # What stands before it on its line, such as a route, tells it from the file's other callbacks.
                before = self.text[max(node.start_byte - 60, 0) : node.start_byte].rpartition(b"\n")[2]
                name = (f"{before.decode(errors='replace').strip()} …",)
            whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
            self.functions[name].append(whole)
            self._function_ids.add(whole.id)

    def _tokens(self, top: Node) -> Iterator[tuple[str, int]]:
        waiting = [(top, 0)]
        while waiting:
            node, depth = waiting.pop()
            if (depth and node.id in self._function_ids) or _WITHOUT_EFFECT.fullmatch(node.type) or _is_docstring(node):
                continue
            if node.child_count and "string_content" not in node.type:
                if node.type == "parenthesized_expression":
                    waiting += [(child, depth) for child in reversed(node.named_children)]
                else:
                    waiting += [(child, depth + 1) for child in reversed(node.children)]
            elif (token := _text(node).strip()) not in _LAYOUT:
                yield token, depth


@lru_cache(maxsize=16)
def parse_source(path: str, text: bytes) -> Source:
    return Source(path, text)


def with_ends_marked(text: bytes) -> bytes:
    """Give the first and the last definition of a file a line on either side, too."""
    return _END + text + _END


def _function_name(node: Node) -> QualifiedName:
    """Use the name that a function is bound to where it has none of its own, as engines do."""
    if own := _own_name(node):
        receiver = node.child_by_field_name("receiver")
        return (_words(receiver)[-1:] if receiver else ()) + own
    return _own_name(node.parent) if node.parent and _BINDINGS.fullmatch(node.parent.type) else ()


def _own_name(node: Node) -> QualifiedName:
    name = next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)
    # C declares a name inside the declarators of its pointers, references and parameters.
    while name and name.type.endswith("declarator"):
        name = name.child_by_field_name("declarator") or next(iter(name.named_children), None)
    return _words(name) if name else ()


def _scope(node: Node) -> QualifiedName:
    names: list[str] = []
    while node.parent and "function" not in node.parent.type:
        node = node.parent
        if _SCOPES.match(node.type) and (name := node.child_by_field_name("name") or node.child_by_field_name("type")):
            names[:0] = _words(name)
    return tuple(names)


def _words(node: Node) -> QualifiedName:
    return tuple(word for word in WORD.findall(_TEMPLATE_ARGUMENTS.sub("", _text(node))) if word != "prototype")


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and node.child_count == 1 and node.children[0].type == "string"
