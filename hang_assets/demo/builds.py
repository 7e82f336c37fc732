"""A sample nightly gives each call an address, and then writes the symbol files that resolve them."""

import json
import random
from pathlib import Path

from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from hang_assets.demo.causes import Binary, Call
from hang_assets.symbols.module import Module

DEBUG_NAMES: dict[str, dict[Binary, str]] = {
    "Windows": {"xul": "xul.pdb", "mozglue": "mozglue.pdb", "system": "ntdll.pdb"},
    "Darwin": {"xul": "XUL", "mozglue": "libmozglue.dylib", "system": "libsystem_kernel.dylib"},
    "Linux": {"xul": "libxul.so", "mozglue": "libmozglue.so", "system": "libc.so.6"},
}
_FUNCTION_BYTES = 0x400
_SITE_BYTES = 0x40
_INLINED_SHARE = 0.3


class Build:
    def __init__(self, build_id: str, platform: str) -> None:
        self.id, self.platform = build_id, platform
        self.modules = {
            binary: Module(name, xxh3_128_hexdigest(f"{build_id} {name}".encode()).upper() + "1")
            for binary, name in DEBUG_NAMES[platform].items()
        }
        # A function is listed again for each chain that is inlined into it, as a compiler's clones are.
        self._addresses: dict[Binary, dict[tuple[str, ...], int]] = {binary: {} for binary in self.modules}
        self._frames: dict[tuple[Call, ...], tuple[str, tuple[Binary, tuple[str, ...]]]] = {}

    def stack_json(self, calls: tuple[Call, ...], rng: random.Random) -> str:
        """Callers are at their return addresses, but the leaf is caught anywhere."""
        if calls not in self._frames:
            *callers, leaf = self._physical(calls)
            self._frames[calls] = "".join(f"{self._frame_json(*frame, 0)}," for frame in callers), leaf
        text, leaf = self._frames[calls]
        return f"[{text}{self._frame_json(*leaf, rng.randrange(_SITE_BYTES))}]"

    def write_symbols(self, folder: Path) -> None:
        for binary, module in self.modules.items():
            chains = self._addresses[binary]
            origins = {name: n for n, name in enumerate(dict.fromkeys(name for c in chains for name in c[1:]))}
            lines = [f"MODULE {self.platform} x86_64 {module.debug_id} {module.debug_name}", "FILE 0 sample.cpp"]
            lines += [f"INLINE_ORIGIN {n} {name}" for name, n in origins.items()]
            for (function, *inlines), address in chains.items():
                lines.append(f"FUNC {address:x} {_FUNCTION_BYTES:x} 0 {function}")
                lines += [
                    f"INLINE {n} 1 0 {origins[name]} {address:x} {_SITE_BYTES:x}" for n, name in enumerate(inlines)
                ]
                lines.append(f"{address:x} {_FUNCTION_BYTES:x} 1 0")
            path = folder.joinpath(*module.path_parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    def _physical(self, calls: tuple[Call, ...]) -> list[tuple[Binary, tuple[str, ...]]]:
        """Each build inlines other functions, so its stacks merge with others' only once they are expanded."""
        frames: list[tuple[Binary, tuple[str, ...]]] = []
        for name, binary in calls:
            inlined = xxh3_64_intdigest(f"{self.id} {self.platform} {name}".encode()) < _INLINED_SHARE * 2**64
            if inlined and frames and binary == frames[-1][0] == "xul":
                frames[-1] = (binary, (*frames[-1][1], name))
            else:
                frames.append((binary, (name,)))
        return frames

    def _frame_json(self, binary: Binary, chain: tuple[str, ...], past_start: int) -> str:
        if binary == "label":
            return json.dumps({"frame": chain[0]}, separators=(",", ":"))
        addresses = self._addresses[binary]
        address = addresses.setdefault(chain, (len(addresses) + 1) * _FUNCTION_BYTES) + past_start
        return f'{{"frame":"{address:x}","module":{list(self.modules).index(binary)}}}'
