"""Many projects have a folder named `site`, and `--out .` must never write into theirs."""

from hang_assets.errors import UsageError
from hang_assets.warehouse.paths import Store

_TITLE = b"<title>Hang Assets</title>"
_OPENING = b'<!doctype html>\n<html lang="en">\n  <head>\n    <meta charset="utf-8" />\n    ' + _TITLE


def refuse_foreign_site(store: Store) -> None:
    """Raise an error unless `site/` is absent, empty or ours. Nothing is written."""
    if store.page_file.is_file():
        page = store.page_file.read_bytes()
        # A page that was cut short before its title is restored, in a store that could have published it.
        is_ours = _TITLE in page or (store.format_file.exists() and _OPENING.startswith(page))
    elif store.site.is_dir():
        is_ours = store.format_file.exists() or all(path.name.startswith(".") for path in store.site.iterdir())
    else:
        is_ours = not store.site.exists()
    if not is_ours:
        raise UsageError(
            f"{store.site} was not published by Hang Assets, and would be overwritten. Choose another --out."
        )
