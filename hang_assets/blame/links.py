"""Link to a dataset's code as its settings say, or else as its repository's host does."""

from msgspec import structs

from hang_assets.blame.hosts import fill_link, host_links
from hang_assets.history.reporting.attribution import CommitRange, Suspect
from hang_assets.settings import LinkSettings
from hang_assets.warehouse.findings.suspects import read_suspects
from hang_assets.warehouse.workspace import Dataset


def links_with_code(dataset: Dataset) -> LinkSettings:
    """Add the host's links to the dataset's own. A source link shows the newest release."""
    stored = read_suspects(dataset.store)
    host = host_links(stored.remote)
    links = dataset.links.over(LinkSettings(source=host.source, commit=host.commit)) if host else dataset.links
    return structs.replace(links, source=links.source and links.source.replace("{revision}", stored.revision or "HEAD"))


class CodeLinks:
    """This makes the addresses of one repository's lines, commits and ranges."""

    def __init__(self, dataset: Dataset, remote: str | None) -> None:
        self._host = host_links(remote)
        self._own = dataset.settings.links.over(dataset.workspace.settings.links)
        if self._host:
            self._own = self._own.over(LinkSettings(source=self._host.source, commit=self._host.commit))

    def source(self, function: str, file: str | None, line: int | None, revision: str | None) -> str | None:
        return fill_link(self._own.source, function=function, file=file, line=line or 1, revision=revision or "HEAD")

    def suspects(self, suspects: list[Suspect]) -> list[Suspect]:
        return [structs.replace(one, url=fill_link(self._own.commit, commit=one.commit)) for one in suspects]

    def commits(self, commits: CommitRange) -> CommitRange:
        template = self._host.range if self._host else None
        return structs.replace(
            commits, url=fill_link(template, last_good=commits.last_good, first_bad=commits.first_bad)
        )
