"""Mend a manifest, key index or parts that are lost or cut short, and delete nothing that it cannot replace."""

import logging
from dataclasses import replace
from itertools import groupby

import numpy as np

from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.ingestion.catalog import Catalog, NewPart
from hang_assets.pipeline.ingestion.key_index import KEY, NO_COPIES, NO_PART, PART, VERSION, part_id
from hang_assets.pipeline.ingestion.listing import Input
from hang_assets.pipeline.ingestion.parsing import Parser
from hang_assets.pipeline.ingestion.reading import read_inputs
from hang_assets.sources.merging import keep_pings
from hang_assets.stacks.columns import Digests
from hang_assets.warehouse.ingested.parts import PartSummary, read_identities, read_part
from hang_assets.warehouse.workspace import Dataset

log = logging.getLogger(__name__)


def restore_index(catalog: Catalog) -> bool:
    """Index the parts anew if the index or the manifest was lost, and say whether it was."""
    manifest, index = catalog.manifest, catalog.index
    is_whole = not index.drop_damaged_files() and (manifest.key_files or not manifest.parts)
    if is_whole and not manifest.is_rebuilt:
        return False
    whole = [part for part in manifest.parts if part.stands(catalog.store)]
    whole_ids = np.array([part_id(part) for part in whole], np.uint64)
    others = [copies[:, ~np.isin(copies[PART], whole_ids)] for copies in index.arrays()]
    manifest.key_files = {}
    index.add(others)
    catalog.replace(whole, [])
    # Going through the runs again in their order leaves out the copies that a killed run left behind.
    last_run = manifest.run
    for (run, _), parts in groupby(sorted(whole, key=_run_and_date), _run_and_date):
        manifest.run = run
        catalog.add([NewPart(part, read_identities(catalog.store, part)) for part in parts])
    manifest.run = last_run
    return True


def damaged_parts(catalog: Catalog) -> list[PartSummary]:
    return [part for part in catalog.manifest.parts if not part.stands(catalog.store)]


def restore_parts(
    dataset: Dataset, catalog: Catalog, lost: list[PartSummary], listed: list[Input], parser: Parser
) -> None:
    """Read the input of these parts again, and take from it exactly the pings that they held."""
    if unknown := [part for part in lost if not part.sizes]:
        raise damage_error(dataset, unknown, f"and so is {dataset.store.manifest_file}")
    log.warning("Some of %s is lost or damaged, so its input is read again.", dataset.store.ingested)
    ids, dates = np.array([part_id(part) for part in lost], np.uint64), {part.date for part in lost}
    wanted = np.hstack([NO_COPIES, *(copies[:, np.isin(copies[PART], ids)] for copies in catalog.index.arrays())])
    holder = {(key, version): part for key, version, _, part in wanted.T.tolist() if part != NO_PART}
    missing = {part_id(part): part.pings for part in lost}
    inputs = []
    for entry in listed:
        if not (read := catalog.files.get(entry.id)):
            inputs.append(entry)
        elif dates.intersection(read.days):
            as_before = replace(entry, flag_labels=read.flag_labels, earlier_folder_labels=read.folder_labels)
            inputs.append(replace(as_before, date=read.days[0]))

    def take_holders(identities: Digests) -> list[int | None]:
        return [
            holder.pop(copy, None) for copy in zip(identities[KEY].tolist(), identities[VERSION].tolist(), strict=True)
        ]

    restored, by_id = [], {part_id(part): part for part in lost}
    for so_far in read_inputs(dataset, inputs, parser):
        for part in so_far.parts:
            holders = take_holders(part.identities) if part.summary.date in dates else []
            if found := list(filter(None, holders)):
                tables = keep_pings(read_part(dataset.store, part.summary), np.array([bool(own) for own in holders]))
                restored.append(catalog.write(by_id[found[0]], tables))
                for own in found:
                    missing[own] -= 1
    if incomplete := [part for part in lost if missing[part_id(part)]]:
        raise damage_error(dataset, incomplete, "and the input that it was read from is gone")
    catalog.replace(lost, restored)


def damage_error(dataset: Dataset, parts: list[PartSummary], circumstance: str) -> HangAssetsError:
    first, more = parts[0], f" The same goes for {len(parts) - 1:,} more." if parts[1:] else ""
    forget = dataset.command("forget", "--date", str(first.date))
    return HangAssetsError(
        f"{dataset.store.part_file(first.date, first.name, '*')} is lost or damaged, {circumstance}.{more} "
        f"Nothing was deleted. Restore it from a backup, or give up that day with: {forget}"
    )


def _run_and_date(part: PartSummary) -> tuple[int, object]:
    return part.run, part.date
