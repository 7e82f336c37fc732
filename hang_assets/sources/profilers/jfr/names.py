"""Spell out a chunk's stacks, threads and classes."""

import functools

from hang_assets.sources.profilers.jfr.chunks import Chunk
from hang_assets.sources.profilers.weighing.frames import JAVA_LIB, KERNEL_LIB, UNKNOWN, make_frame, native_frame
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.profile import Frame

# async-profiler writes a native function as a method with this descriptor, whose class is the library.
_NATIVE_DESCRIPTORS = ("()L;", "(Lk;)L;")


class Names:
    def __init__(self, chunk: Chunk) -> None:
        self._chunk = chunk
        self._frame = functools.cache(self._spell_frame)
        self.stack = functools.cache(self._spell_stack)
        self.state = functools.cache(self._spell_state)

    def thread(self, thread_id: int | None) -> str:
        thread = self._chunk.constant("java.lang.Thread", thread_id)
        name = self._chunk.text(thread.get("javaName")) or self._chunk.text(thread.get("osName"))
        return name or ("(virtual)" if thread.get("virtual") else "")

    def _spell_state(self, state_id: int | None) -> str:
        return self._chunk.text(self._chunk.constant("jdk.types.ThreadState", state_id).get("name"))

    def java_class(self, class_id: int | None) -> str:
        # A hidden class has `+0x` or `/0x` before its address, and that slash separates no packages.
        name, mark, address = self._symbol(self._chunk.constant("java.lang.Class", class_id).get("name")).partition(
            "/0x"
        )
        return name.replace("/", ".") + mark + address

    def _symbol(self, symbol_id: int | None) -> str:
        return self._chunk.text(self._chunk.constant("jdk.types.Symbol", symbol_id).get("string"))

    def _spell_stack(self, stack_id: int | None) -> tuple[Frame, ...]:
        frames = self._chunk.constant("jdk.types.StackTrace", stack_id).get("frames", ())
        return tuple([self._frame(frame["method"], frame["lineNumber"], frame["type"]) for frame in reversed(frames)])

    def _spell_frame(self, method_id: int, line: int, type_id: int) -> Frame:
        method = self._chunk.constant("jdk.types.Method", method_id)
        if not (name := self._symbol(method.get("name"))):
            return UNKNOWN
        if self._chunk.text(self._chunk.constant("jdk.types.FrameType", type_id).get("description")) == "Kernel":
            return make_frame(name, KERNEL_LIB)
        owner = self.java_class(method["type"])
        if owner and self._symbol(method.get("descriptor")) not in _NATIVE_DESCRIPTORS:
            return make_frame(f"{owner}.{name}", JAVA_LIB, line=line)
        if name.startswith("/"):  # A library's path stands for its code that has no symbols.
            return native_frame(UNSYMBOLICATED, name, "")
        return make_frame(name, owner)
