"""Drop parameters and template arguments, which nest too deeply for a regular expression."""

import re

_TOKEN = re.compile(r"operator ?(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?)|->|[()<>]|(?:(?!operator|->)[^()<>])+|operator")
# In Rust, `From<A>` and `From<B>` are two traits, and each has its own `from`.
_TRAIT = re.compile(r"(?: as |^impl )[\w:]+$")


def without_brackets(name: str) -> str:
    """Drop each bracket that hangs on a word. One left open, as in a name that was cut short, runs to the end."""
    kept, depth = [""], 0
    for token in _TOKEN.findall(name):
        if token in ("(", "<") and (depth or _takes_arguments(kept[-1])):
            depth += 1
        elif depth:
            if token in (")", ">"):
                depth -= 1
        else:
            kept.append(token)
    return "".join(kept)


def _takes_arguments(word: str) -> bool:
    return (word[-1:] not in " :.(<" or word.startswith("operator")) and not (" " in word and _TRAIT.search(word))
