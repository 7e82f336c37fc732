"""Recognise a profile that was read before. A profile has no id, so its bytes and its place must tell.

- It was *moved* if a file with the same bytes and the same modification time is gone. It then counts in its new place
  alone. Equal bytes do not show that by themselves, since a deterministic profiler gives them day after day.
- It was *corrected* if it has the path, date and time of recording of an earlier one, and no label that differs. Its
  input folder may have been renamed since.
"""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace

from hang_assets.errors import UnreadableInputError
from hang_assets.pipeline.ingestion.listing import Input
from hang_assets.sources.profiles import ProfileHash
from hang_assets.storage.locations import location_id, stamp_when_moved, stamped_size
from hang_assets.warehouse.ingested.input_log import ReadFile

_TIMED = ""
"""This stands for any stamp: a profile that states its time cannot come out the same twice."""


class ProfileHistory:
    def __init__(self, files: dict[int, ReadFile], listed: list[Input]) -> None:
        self._files = files
        self._present = {entry.id for entry in listed}
        self._roots = {entry.root for entry in listed}
        self._gone_by_path: dict[str, list[ReadFile]] = defaultdict(list)
        self._gone_by_content: dict[tuple[int, str], list[ReadFile]] = defaultdict(list)
        self._unhashed_by_size: dict[int, list[ReadFile]] = defaultdict(list)
        self._sizes: set[int] = set()
        self._present_keys: Counter[int] = Counter()
        self._moved_from: dict[int, ReadFile] = {}
        self._hashes: dict[int, ProfileHash] = {}
        for source, file in files.items():
            if file.kind == "profiles" and not file.forgotten:
                self._note(source, file)

    def recognise(self, entry: Input) -> Input | None:
        """Return None if the file was only touched. One that was moved keeps what `--date` and `--label` gave it."""
        own = self._files.get(entry.id)
        could_be_known = entry.file.size in self._sizes or (own and stamped_size(own.stamp) == entry.file.size)
        if entry.kind != "profiles" or entry.is_segment or not could_be_known:
            return entry
        # Reading it will meet the same error, and report it.
        with suppress(OSError, UnreadableInputError), entry.file.open() as file:
            content = ProfileHash(file)
            if own and _has_content(own, content):
                own.stamp = entry.file.stamp
                return None
            self._hashes[entry.id] = content
            if twin := self._take_gone_twin(entry, content):
                self._moved_from[entry.id] = twin
                return replace(entry, date=twin.days[0], flag_labels=twin.flag_labels)
        return entry

    def replaced_keys(self, new: ReadFile) -> set[int]:
        """Return the keys of the profiles whose place a file takes. Call it before the file enters the log."""
        source = location_id(new.location)
        own = self._files.get(source)
        if own:
            self._present_keys[own.digest] -= 1
        self._present_keys[new.digest] += 1
        earlier = [own] if own else self._gone_by_path.get(_path_under_root(new), [])
        replaced = [file for file in earlier if _is_corrected_by(file, new)]
        replaced += filter(None, [self._moved_from.get(source)])
        for file in replaced:
            if (old := location_id(file.location)) not in self._present:
                self._files.pop(old, None)
        keys = {file.digest for file in replaced if self._present_keys[file.digest] < 1}
        # A copy that brings labels takes the place of the same profile without any.
        if content := self._hashes.get(source):
            keys.add(content.key(new.days[0], None))
        return keys - {new.digest}

    def _note(self, source: int, file: ReadFile) -> None:
        if source in self._present:
            self._present_keys[file.digest] += 1
            if not file.folder_labels and not file.flag_labels:
                self._sizes.add(stamped_size(file.stamp))
            return
        self._sizes.add(stamped_size(file.stamp))
        if file.root not in self._roots and (path := _path_under_root(file)):
            self._gone_by_path[path].append(file)
        if file.content:
            self._gone_by_content[file.content, _TIMED if file.recorded else stamp_when_moved(file.stamp)].append(file)
        else:
            self._unhashed_by_size[stamped_size(file.stamp)].append(file)

    def _take_gone_twin(self, entry: Input, content: ProfileHash) -> ReadFile | None:
        stamp = stamp_when_moved(entry.file.stamp)
        twins = self._gone_by_content.get((content.value, _TIMED)) or self._gone_by_content.get((content.value, stamp))
        if twins:
            return twins.pop(0)
        unhashed = self._unhashed_by_size.get(entry.file.size, ())
        return next((f for f in unhashed if stamp_when_moved(f.stamp) == stamp and _has_content(f, content)), None)


def _has_content(file: ReadFile, content: ProfileHash) -> bool:
    """A store of format 1 noted only a profile's key."""
    return file.content == content.value or any(file.digest == content.key(date, None) for date in file.days)


def _path_under_root(file: ReadFile) -> str:
    """Return "" for a file that was named by itself."""
    folder = f"{file.root.rstrip('/')}/"
    return file.location.removeprefix(folder) if file.root and file.location.startswith(folder) else ""


def _is_corrected_by(old: ReadFile, new: ReadFile) -> bool:
    old_labels, new_labels = (file.folder_labels | file.flag_labels for file in (old, new))
    agree = all(old_labels.get(key, value) == value for key, value in new_labels.items())
    return agree and old.days == new.days and old.recorded in (None, new.recorded)
