"""Print a top-down call tree for people."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from hang_assets.exports.spelling import weights_by_text
from hang_assets.stacks.margin import three_sigma_margin
from hang_assets.stacks.profile import Profile
from hang_assets.stacks.units import weight_per_unit
from hang_assets.text import printable

MAX_INDENT = 256
"""Deeper rows state their depth instead, so that the output does not grow with the square of it."""


@dataclass(slots=True)
class _Node:
    total: int = 0
    own: int = 0
    children: dict[str, "_Node"] = field(default_factory=dict)


def write_tree(profile: Profile) -> bytes:
    """Siblings are distinct functions, heaviest first. A sampled heap's totals have their margins beside them."""
    root = _build(profile)
    interval = profile.sampling_interval
    rows = [["total", *(["±3 sigma"] if interval else []), "share", "self", "function"]]
    for depth, name, node in _walk(root):
        margin = [f"±{three_sigma_margin(node.total, interval):,.0f}"] if interval else []
        indent = "  " * depth if depth <= MAX_INDENT else f"{'  ' * MAX_INDENT}[{depth}] "
        share = f"{node.total / root.total:.1%}"
        rows.append([_amount(node.total, profile), *margin, share, _amount(node.own, profile), indent + name])
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]) - 1)]
    table = ("  ".join([*map(str.rjust, row, widths), row[-1]]) for row in rows)
    return "".join(f"{line}\n" for line in (*_heading(profile, root.total), *table)).encode()


def _build(profile: Profile) -> _Node:
    root = _Node()
    for stack, weight in weights_by_text(profile).items():
        node = root
        node.total += weight
        for name in stack:
            node = node.children.get(name) or node.children.setdefault(name, _Node())
            node.total += weight
        node.own += weight
    return root


def _walk(root: _Node) -> Iterator[tuple[int, str, _Node]]:
    pending = [(-1, "", root)]
    while pending:
        depth, name, node = pending.pop()
        if node is not root:
            yield depth, name, node
        heaviest_first = sorted(node.children.items(), key=lambda child: (-child[1].total, child[0]))
        pending += ((depth + 1, *child) for child in reversed(heaviest_first))


def _heading(profile: Profile, total: int) -> Iterator[str]:
    yield f"{profile.measure}: {_amount(total, profile)} {profile.unit}"
    if profile.sampling_interval:
        yield f"Bytes are approximate: one sample was taken for every {profile.sampling_interval:,} on average."
    yield from (f"Warning: {printable(loss)}" for loss in profile.losses)
    yield ""


def _amount(weight: int, profile: Profile) -> str:
    scale = weight_per_unit(profile.unit)
    return f"{weight:,}" if scale == 1 else f"{weight / scale:,.1f}"
