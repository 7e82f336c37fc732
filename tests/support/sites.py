"""Small published sites, and their files read as the page reads them."""

import json

from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.stacks.naming import hotspot_id
from tests.support.pings import DATE, write_pings
from tests.support.stores import build_days


def publish(folder, pings, file="pings.jsonl", **settings):
    write_pings(folder / "pings" / file, pings)
    dataset = build_days(folder, **settings)
    publish_site(dataset)
    return dataset


def site_file(dataset, path):
    return json.loads((dataset.workspace.store.site / "dashboard" / f"{path}.json").read_bytes())


def index_of(dataset):
    return site_file(dataset, f"{dataset.name}/index")


def day_file(dataset, name, date=DATE):
    return site_file(dataset, f"{index_of(dataset)['threads'][0]['days'][date]['folder']}/{name}")


def shard_of(dataset, part, kind, name):
    """The file that holds a hotspot, and its row there."""
    file = site_file(dataset, f"{part['folder']}/{kind}-{(hotspot_id(name) >> 32) * part['shards'] >> 16}")
    return file, file["id"].index(hotspot_id(name))


def detail_of(dataset, name, date=DATE):
    return shard_of(dataset, index_of(dataset)["threads"][0]["days"][date], "detail", name)


def stacks_of(dataset, name):
    """{names, root first: weight}"""
    (file, row), names = detail_of(dataset, name), day_file(dataset, "functions")["name"]
    first, frames, path, stacks = sum(file["signatures"][:row]), iter(file["frames"]), [], []
    for shared, added, weight in zip(*(file["stacks"][key] for key in ("shared", "added", "weight")), strict=True):
        path = path[:shared] + [names[next(frames) // 2] for _ in range(added)]
        stacks.append((tuple(path), weight))
    return dict(stacks[first : first + file["signatures"][row]])


def shares_of(dataset, name, kind):
    """{label: (the hotspot's weight, the thread's)}"""
    file, row = detail_of(dataset, name)
    part = file[kind]
    cells = zip(part["hotspot"], part["label"], part["weight"], strict=True)
    return {part["labels"][label]: (weight, part["usual"][label]) for own, label, weight in cells if own == row}


def reach_of(dataset):
    """{function: the names of the hotspots whose stacks hold it}"""
    functions, hotspots, reach = day_file(dataset, "functions"), day_file(dataset, "names")["name"], {}
    for shard, first in enumerate(functions["reach_firsts"]):
        file = day_file(dataset, f"reach-{shard}")
        for row in range(len(file["offsets"]) - 1):
            steps = file["steps"][file["offsets"][row] : file["offsets"][row + 1]]
            reach[functions["name"][first + row]] = sorted(hotspots[sum(steps[: n + 1])] for n in range(len(steps)))
    return reach
