"""Answer the dashboard's questions with the very functions that the commands call, for `serve` and for publishing.

Whoever can see the site can ask. So an answer has only what the site may hold, and no question can name a path.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hang_assets.errors import HangAssetsError, UsageError
from hang_assets.queries.diff import DiffSides, diff
from hang_assets.queries.diffing.sides import Wanted, parse_range
from hang_assets.queries.verdict import verdict
from hang_assets.stacks.naming import hotspot_id, id_text
from hang_assets.warehouse.workspace import Workspace, open_workspace

_CHANGE_FIELDS = ("kind", "function", "effect", "share", "moved_to", "suspects")


def answer_question(workspace: Workspace, command: str, query: Mapping[str, list[str]]) -> object:
    try:
        return _answer(workspace, command, query)
    except HangAssetsError as error:
        raise UsageError(str(error).replace(str(workspace.store.root), "STORE")) from None


def answer_with_current_settings(
    workspace: Workspace, config: Path | None, command: str, query: Mapping[str, list[str]]
) -> object:
    """Read the settings again first, since the site gains datasets and follows edits while it is served."""
    with suppress(HangAssetsError):
        workspace = open_workspace(workspace.store.root, config, unattended=True)
    return answer_question(workspace, command, query)


def page_change(change: Any) -> dict[str, object]:
    """Give one of a diff's changes as the page takes it. Owners are left out, since they may be e-mail addresses."""
    fields = {name: getattr(change, name) for name in _CHANGE_FIELDS}
    return fields | {"function_id": id_text(hotspot_id(change.function))}


def _answer(workspace: Workspace, command: str, query: Mapping[str, list[str]]) -> object:
    def given(name: str) -> str:
        if name not in query:
            raise UsageError(f"The question lacks its {name}.")
        return query[name][0]

    dataset, thread, where = workspace.dataset(given("dataset")), given("thread"), query.get("where", [])
    if command == "verdict":
        return verdict(dataset, given("function"), given("since"), thread, where)
    if command == "diff":
        compared: list[DiffSides] = []
        a, b = _side(given("a")), _side(given("b"))
        result = diff(dataset, a, b, thread, limit=0, where=where, on_sides=compared.append)
        exposures = [float(exposure) for exposure in compared[0].exposures]
        changes, rates = [page_change(change) for change in result.changes], [result.total.before, result.total.after]
        return {"changes": changes, "warnings": result.warnings, "rates": rates, "exposures": exposures}
    raise UsageError(f"There is no question {command!r}.")


def _side(text: str) -> Wanted:
    return text if "=" in text else parse_range(text)
