"""Name a trace's frames, from the symbols and deobfuscation maps that tools append to it."""

import functools
import itertools
import re
from collections import defaultdict

from hang_assets.sources.profilers.heapprofd.interning import Location
from hang_assets.sources.profilers.heapprofd.packets import Message, as_text
from hang_assets.sources.profilers.weighing.demangling import demangled
from hang_assets.sources.profilers.weighing.frames import native_frame
from hang_assets.stacks.profile import MAX_DEPTH, Frame

# An app's code is under /data/app/[~~random/]PACKAGE-random/.
_INSTALLED_PACKAGE = re.compile(r"/data/app/(?:~~[^/]*/)?([^/-]+)-")
_JIT_CACHE = "/memfd:"


class FrameNames:
    """Ask for stacks only after every packet has been added."""

    def __init__(self) -> None:
        self._symbols: dict[tuple[str, bytes, int], list[tuple[str, str, int]]] = {}
        self._original_names: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """The keys are the obfuscated `class.method`, and then the package."""
        self._frames = functools.cache(self._name_frames)

    def add_packet(self, packet: Message) -> None:
        if packet.HasField("module_symbols"):
            self._add_symbols(packet.module_symbols)
        if packet.HasField("deobfuscation_mapping"):
            self._add_deobfuscation(packet.deobfuscation_mapping)

    def stack(self, locations: tuple[Location, ...]) -> tuple[Frame, ...]:
        frames = itertools.chain.from_iterable(map(self._frames, locations))
        return tuple(itertools.islice(frames, MAX_DEPTH + 1))  # Enough for the tally to refuse it.

    def _add_symbols(self, module: Message) -> None:
        path, build_id = as_text(module.path), as_text(module.build_id).encode(errors="surrogateescape")
        for entry in module.address_symbols:
            # Several lines mean inlining, innermost first.
            functions = [
                (as_text(line.function_name), as_text(line.source_file_name), line.line_number)
                for line in reversed(entry.lines)
            ]
            self._symbols[path, build_id, entry.address] = functions

    def _add_deobfuscation(self, mapping: Message) -> None:
        for java_class in mapping.obfuscated_classes:
            for method in java_class.obfuscated_methods:
                obfuscated = f"{as_text(java_class.obfuscated_name)}.{as_text(method.obfuscated_name)}"
                original = as_text(method.deobfuscated_name)
                if "." not in original:
                    original = f"{as_text(java_class.deobfuscated_name)}.{original}"
                self._original_names[obfuscated][as_text(mapping.package_name)] = original

    def _name_frames(self, location: Location) -> tuple[Frame, ...]:
        symbols = self._symbols.get((location.module_path, location.build_id, location.relative_pc))
        functions = symbols or [(self._deobfuscated(location), "", 0)]
        offset = hex(location.relative_pc)
        return tuple(
            native_frame(demangled(name), location.module_path, offset, file, line) for name, file, line in functions
        )

    def _deobfuscated(self, location: Location) -> str:
        by_package = self._original_names.get(location.function, {})
        if location.module_path.startswith(_JIT_CACHE):  # Compiled at run time, so the path names no package.
            return next(reversed(by_package.values()), location.function)
        package = _INSTALLED_PACKAGE.search(location.module_path)
        return by_package.get(package[1], location.function) if package else location.function
