"""Work that is stopped just before one of its renames, the only moments at which what is stored changes."""

import errno
import itertools
import os
from pathlib import Path

FINISHED, STOPPED = 0, 9


def kill():
    os._exit(STOPPED)


def fill_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def stopped_at_rename(rename_number, stop, work):
    """In a child process, so that a kill leaves behind whatever a real one would."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    renames, replace = itertools.count(), Path.replace
    Path.replace = lambda path, target: stop() if next(renames) >= rename_number else replace(path, target)
    try:
        work()
    except OSError:
        os._exit(STOPPED)
    except BaseException:  # noqa: BLE001
        os._exit(1)
    os._exit(FINISHED)
