"""Work that is stopped just before one of its renames, the only moments at which what is stored changes."""

import errno
import itertools
import os
import shutil
from pathlib import Path
from unittest import mock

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


def left_by_kills(work, out, stride):
    """Put in `out`, in turn, what a kill before one of the work's renames would leave: the files as they then stand."""
    renames, copies, replace = itertools.count(), [], Path.replace

    def copy_and_replace(path, target):
        if (number := next(renames)) % stride == 0:
            copies.append((number, shutil.copytree(out, out.with_name(f"killed-{number}"))))
        return replace(path, target)

    with mock.patch.object(Path, "replace", copy_and_replace):
        work()
    for number, copy in copies:
        shutil.rmtree(out)
        copy.rename(out)
        yield number


def left_by_a_full_disk(work, out, stride):
    """Put in `out`, in turn, what the work leaves when the disk is full from one of its renames on."""
    before = shutil.copytree(out, out.with_name("full-disk"))
    for number in itertools.count(step=stride):
        shutil.rmtree(out)
        shutil.copytree(before, out)
        if (status := stopped_at_rename(number, fill_disk, work)) == FINISHED:
            return
        assert status == STOPPED
        yield number
