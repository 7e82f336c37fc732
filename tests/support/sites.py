"""Small published sites, and their files read as the page reads them."""

import json

from hang_assets.dashboard.files.blocks import read_block, split_blocks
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


def blocks_of(dataset, folder, name):
    content = (dataset.workspace.store.site / "dashboard" / folder / f"{name}.bin").read_bytes()
    blocks = map(read_block, split_blocks(content))
    return [
        {key: value.tolist() if hasattr(value, "tolist") else value for key, value in own.items()} for own in blocks
    ]


def day_file(dataset, name, date=DATE):
    joined = {}
    for own in blocks_of(dataset, index_of(dataset)["threads"][0]["days"][date]["folder"], name):
        joined |= {key: joined[key] + value if key in joined else value for key, value in own.items()}
    return joined


def label_sets_of(dataset, date=DATE):
    return blocks_of(dataset, index_of(dataset)["label_sets"], "label-sets")[0]["days"][date]


def history_of(dataset, name, date=DATE):
    """A function's rows on one day, from its month's shard."""
    month, id = index_of(dataset)["threads"][0]["months"][date[:7]], hotspot_id(name)
    blocks = blocks_of(dataset, month["folder"], f"history-{id * month['shards'] >> 48}")
    day = next(own for own in blocks if own.pop("date") == date)
    return [dict(zip(day, row, strict=True)) for row in zip(*day.values(), strict=True) if row[0] == id]


def stacks_of(tree, names):
    """Give each signature's names, from the root on."""
    stack, functions = (), iter(tree["function"][1:])
    for kept, added in zip(tree["kept"], tree["added"], strict=True):
        yield (stack := (*stack[:kept], *(names[next(functions)] for _ in range(added))))


def paths_of(outline):
    """Give each node's names, from the root on."""
    paths = [()]
    for caller, function in zip(outline["caller"][1:], outline["function"][1:], strict=True):
        paths.append((*paths[caller], outline["name"][function]))
    return paths
