"""We can find the functions of these languages in a source file, by the node types of their tree-sitter grammars."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import PurePosixPath

import tree_sitter


@dataclass(frozen=True)
class Language:
    grammar: str
    """This is the module and the function that give the grammar."""
    functions: str
    values: str
    """These are the nodes that give a name to a value, such as a constant."""
    suffixes: str

    @cached_property
    def parser(self) -> tree_sitter.Parser:
        module, _, function = self.grammar.partition(".")
        return tree_sitter.Parser(tree_sitter.Language(getattr(import_module(module), function)()))

    @cached_property
    def query(self) -> tree_sitter.Query:
        assert self.parser.language
        patterns = [f"({node}) @function" for node in self.functions.split()]
        patterns += [f"({node}) @value" for node in self.values.split()]
        return tree_sitter.Query(self.parser.language, " ".join(patterns))


_SCRIPT_FUNCTIONS = (
    "function_declaration function_expression generator_function generator_function_declaration arrow_function "
    "method_definition"
)
_TYPESCRIPT_VALUES = "variable_declarator public_field_definition"

_LANGUAGES = (
    Language(
        "tree_sitter_javascript.language",
        _SCRIPT_FUNCTIONS,
        "variable_declarator field_definition",
        "js cjs mjs jsx jsm",
    ),
    Language("tree_sitter_typescript.language_typescript", _SCRIPT_FUNCTIONS, _TYPESCRIPT_VALUES, "ts cts mts"),
    Language("tree_sitter_typescript.language_tsx", _SCRIPT_FUNCTIONS, _TYPESCRIPT_VALUES, "tsx"),
    Language("tree_sitter_python.language", "function_definition", "assignment", "py"),
    Language(
        "tree_sitter_cpp.language",
        "function_definition",
        "init_declarator field_declaration preproc_def preproc_function_def enumerator",
        "c h cc cpp cxx hh hpp hxx",
    ),
    Language("tree_sitter_rust.language", "function_item", "const_item static_item macro_definition", "rs"),
    Language("tree_sitter_go.language", "function_declaration method_declaration", "const_spec var_spec", "go"),
    Language("tree_sitter_java.language", "method_declaration constructor_declaration", "variable_declarator", "java"),
    Language("tree_sitter_ruby.language", "method singleton_method", "assignment", "rb"),
)
_BY_SUFFIX = {f".{suffix}": language for language in _LANGUAGES for suffix in language.suffixes.split()}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())
