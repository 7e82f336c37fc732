"""Mozilla's tracker and code search are the default links for Firefox's data."""

from hang_assets.settings import LinkSettings

FIREFOX_PRESETS = {"firefox", "firefox-classic"}
"""A dataset with one of these rule sets holds Firefox's own hangs."""

MOZILLA_LINKS = LinkSettings(
    bug="https://bugzilla.mozilla.org/show_bug.cgi?id={id}",
    new_bug=(
        "https://bugzilla.mozilla.org/enter_bug.cgi?product={product}&component={component}"
        "&short_desc={summary}&status_whiteboard={tag}&comment={description}"
    ),
    source="https://searchfox.org/firefox-main/search?q={function}",
)
