"""Tell which samples of a wall-clock profiler caught a thread asleep, where the file does not mark them."""

import re

from hang_assets.stacks.profile import Frame

# Each is the function on top of a sleeping thread's stack, then a space and its file.
_WAITS = re.compile(
    "|".join(
        [
            # Python's library, which is all that py-spy sees of a call into C.
            r"(\w+\.)?(wait|join|_wait_for_tstate_lock) .*[/\\]threading\.py",
            r"(\w+\.)?_?select .*[/\\]selectors\.py",
            r"(\w+\.)?_poll .*[/\\]windows_events\.py",
            r"(\w+\.)?(accept|readinto) .*[/\\]socket\.py",
            r"(\w+\.)?(read|recv_into) .*[/\\]ssl\.py",
            r"(\w+\.)?_try_wait .*[/\\]subprocess\.py",
            r"(\w+\.)?_recv .*[/\\]multiprocessing[/\\]connection\.py",
            r"_worker .*[/\\]futures[/\\]thread\.py",
            # Python's built-ins, as pyinstrument names them.
            r"(sleep|select|waitpid|R?[lL]ock\.acquire|e?poll\.poll|kqueue\.control|SimpleQueue\.get) <built-in>",
            r"(socket\.(_accept|recv|recv_into)|_SSLSocket\.read) <built-in>",
            r"\[await\] .*",
            # Ruby, as rbspy names its methods in C.
            r"([\w:]+[#.])?(sleep|select|wait|wait_readable|accept|waitpid2?) \[c function\] .*",
            r"(Thread#(join|value)|Thread::(Sized)?Queue#pop) \[c function\] .*",
            # The JVM and Android.
            r"java\.lang\.(Object\.wait|(VM)?Thread\.sleep(Nanos)?)0? .*",
            r"(sun\.misc|jdk\.internal\.misc)\.Unsafe\.park .*",
            r"(java\.net|sun\.nio\.ch)\.\w+\.(socketAccept|socketRead|accept|epollWait|wait|poll|kevent)0? .*",
            r"android\.os\.MessageQueue\.nativePollOnce .*",
            # .NET, as dotnet-trace names it.
            r"[^!]*!System\.Threading\.[\w+]+\.(Sleep|Wait|Join|ObjWait)\w*\(.*",
            r"[^!]*!(Interop\+Sys\.\S*Wait|System\.Net\.Sockets\.SocketAsyncEngine\.EventLoop).*",
        ]
    )
)
_LONGEST_MATCH = 1000
_NOT_A_FUNCTION = ("[self]", "CPU_TIME", "UNMANAGED_CODE_TIME")


def is_asleep(stack: tuple[Frame, ...]) -> bool:
    top = next((frame for frame in reversed(stack[-2:]) if frame.name not in _NOT_A_FUNCTION), None)
    return bool(top and _WAITS.fullmatch(f"{top.name} {top.file}"[:_LONGEST_MATCH]))
