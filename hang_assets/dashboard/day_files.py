"""The files of one thread's day. They depend on no other day, and on no setting but the rules."""

from collections.abc import Iterator

from hang_assets.dashboard.breakdowns import annotation_cells, day_breakdowns
from hang_assets.dashboard.details import detail_files
from hang_assets.dashboard.encoding import SiteFile, compact, json_file
from hang_assets.dashboard.search_index import search_files
from hang_assets.dashboard.thread_day import ThreadDay
from hang_assets.stacks.columns import encode_sorted, numbers
from hang_assets.warehouse import tables


def day_files(day: ThreadDay) -> Iterator[SiteFile]:
    hotspots, cells = day.rows[tables.HOTSPOTS], day.rows[tables.HOTSPOT_PLATFORMS]
    lib, libs = encode_sorted(hotspots["lib"])
    annotations = annotation_cells(day)
    yield json_file(
        "names",
        name=hotspots["name"].to_pylist(),
        lib=lib,
        libs=libs.to_pylist(),
        # So that the list can offer its filters without loading their cells.
        filters={
            "platforms": annotations.platforms,
            "annotations": annotations.annotations,
            "left_out": annotations.left_out,
        },
    )
    yield json_file(
        "sums",
        id=day.ids,
        weight=numbers(hotspots["weight"]),
        count=compact(numbers(hotspots["count"])),
        clients=numbers(hotspots["clients"]),
    )
    platform, platforms = encode_sorted(cells["platform"])
    yield json_file(
        "platforms",
        hotspot=day.rows_of(cells["hotspot"]),
        platform=platform,
        platforms=platforms.to_pylist(),
        weight=numbers(cells["weight"]),
        count=compact(numbers(cells["count"])),
        clients=numbers(cells["clients"]),
    )
    yield json_file("annotations", **vars(annotations))
    breakdowns = day_breakdowns(day, annotations)
    yield json_file("leaves", **vars(breakdowns["leaves"]))
    yield from search_files(day)
    yield from detail_files(day, breakdowns)
