import pytest

from hang_assets.errors import UsageError
from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.pipeline.rollups.site import answers
from tests.support.pings import report, report_hang, write_pings
from tests.support.sites import index_of, site_file
from tests.support.stores import build_days


def with_days(folder, days):
    """Each day has a release of its own."""
    for day in days:
        time, labels = f"2026-04-0{day}T12:00:00Z", {"release": f"1.{day}"}
        reports = [report(report_hang("save"), time=time, labels=labels)]
        write_pings(folder / "pings" / f"{day}-of-{len(days)}.jsonl", reports)
    return build_days(folder)


def newly_asked(dataset):
    asked = []

    def answer(command, query):
        asked.append(f"{query['a'][0]} {query['b'][0]}")
        if query["a"] == ["release=1.1"]:
            raise UsageError("A refusal is kept too.")
        return asked[-1]

    publish_site(dataset, answer)
    return asked


def published(dataset):
    return [own["answer"] for own in site_file(dataset, f"{index_of(dataset)['answers']}/answers")]


@pytest.fixture
def dataset(tmp_path):
    return with_days(tmp_path, [1, 2, 3])


def test_an_answer_is_worked_out_again_only_when_its_days_change(tmp_path, dataset):
    first = ["2026-04-02 2026-04-03", "release=1.2 release=1.3", "release=1.1 release=1.2"]
    assert newly_asked(dataset) == first
    assert newly_asked(dataset) == []
    assert published(dataset) == [*first[:2], None]

    newest = ["2026-04-01..2026-04-02 2026-04-03..2026-04-04", "2026-04-03 2026-04-04", "release=1.3 release=1.4"]
    assert newly_asked(with_days(tmp_path, [4])) == newest
    assert newly_asked(with_days(tmp_path, [3])) == [*newest, "release=1.2 release=1.3"]


def test_a_run_does_a_bounded_amount_and_the_next_goes_on(dataset, monkeypatch):
    monkeypatch.setattr(answers, "WORK_PER_RUN", 3)
    assert newly_asked(dataset) == ["2026-04-02 2026-04-03", "release=1.2 release=1.3"]
    assert newly_asked(dataset) == ["release=1.1 release=1.2"]
    assert len(published(dataset)) == 3
