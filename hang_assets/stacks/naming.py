"""A hotspot's name: what stays the same of a function's name across builds, compilers and platforms."""

import re
from functools import lru_cache

from xxhash import xxh3_64_intdigest

NO_STACK = "(no stack)"
"""The hotspot of the empty signature."""

_ID_DIGITS = 12
_PLAIN = re.compile(r"([\w:~]+?)(?<!operator)(?:\([^()]*\)(?: const)?)")
_SCRIPT_LINE = re.compile(r"(?<=\S)(?::\d+){1,2}(?=\)?$)")
_ANONYMOUS = re.compile(r"\(anonymous namespace\)|`anonymous namespace'")
_LAMBDA = re.compile(
    r"[`(]lambda at [^')]*[')]|<lambda_\w+>|\{lambda(?:\([^{}]*\))?#\d+\}|'lambda\d*'|(?<=::)\$_\d+"
    r"|\$\$Lambda(?:\$\d+)?(?:/\w+)?"
)
# Numbers that compilers give to Java's lambdas and to MSVC's blocks, and marks of GCC's and LLVM's clones.
_COMPILER_MARKS = re.compile(
    r"(lambda\$\w+)\$\d+|::<?`\d+'>?|\[abi:\w+\]| \[clone [^\]]*\]|\.(?:llvm|isra|part|constprop|cold)(?:\.\d+)*\b"
)
_TOKEN = re.compile(r"operator ?(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?)|->|[()<>]|(?:(?!operator|->)[^()<>])+|operator")
_QUALIFIERS = re.compile(r"(?: ?\b(?:const|volatile|noexcept)\b| &&?)+(?=::|$)")
_RETURN_TYPE = re.compile(r"^(?:(?!operator)\S+ )+[*&]*(?=\S*::|operator)|^(?:static |void |bool |int )(?:\S+ )*[*&]*")


@lru_cache(maxsize=2**17)
def hotspot_name(function: str) -> str:
    """Without parameters, template arguments, return type, lambda numbers or script line."""
    if plain := _PLAIN.fullmatch(function):
        return plain[1]
    if function.startswith(("-[", "+[")):
        return function
    name = _COMPILER_MARKS.sub(r"\1", _LAMBDA.sub("{lambda}", _ANONYMOUS.sub("{anonymous}", function)))
    if "::" not in name and (without_line := _SCRIPT_LINE.sub("", name)) != name:
        return without_line
    bare = _without_brackets(name)
    if bare == name:
        return _SCRIPT_LINE.sub("", name)
    return _RETURN_TYPE.sub("", _QUALIFIERS.sub("", bare)).strip() or function


def hotspot_id(name: str) -> int:
    """Of a name that `hotspot_name` gave."""
    return xxh3_64_intdigest(name.encode()) >> (64 - 4 * _ID_DIGITS)


def id_text(hotspot: int) -> str:
    return f"{hotspot:0{_ID_DIGITS}x}"


def parse_id(text: str) -> int | None:
    return int(text, 16) if re.fullmatch(f"[0-9a-fA-F]{{{_ID_DIGITS}}}", text) else None


def _without_brackets(name: str) -> str:
    """Drop each bracket that hangs on a word. One left open, as in a name that was cut short, runs to the end."""
    kept, depth = [""], 0
    for token in _TOKEN.findall(name):
        if token in "(<" and (depth or kept[-1][-1:] not in " :.(<" or kept[-1].startswith("operator")):
            depth += 1
        elif depth:
            depth -= token in ")>"
        else:
            kept.append(token)
    return "".join(kept)
