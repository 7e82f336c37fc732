import signal
import sys
import time

import psutil
import pytest

from tests.support.monitored import functions
from tests.support.servers import wait_for

# The scheduler can stretch any task into a hang, or keep the monitor from a sample.
pytestmark = pytest.mark.flaky(reruns=2)
LOOPS = pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's clocks and timers")


def assert_timed(program, function):
    hang = program.hang_in(function)
    assert hang["duration_ms"] == pytest.approx(program.timed[function], rel=0.1)
    return hang


@LOOPS
def test_long_callbacks_are_hangs_and_a_busy_loop_is_not(program, loop):
    program.run(f"""
        import {loop}
        subject, starts = slow_subject(0.2), []

        def load():
            with timed("load"):
                time.sleep(0.4)

        def search():
            with timed("search"):
                re.match("(a+)+b", subject)

        async def short():
            for _ in range(2):
                starts.append(time.perf_counter())
                spin(0.0001)
                await asyncio.sleep(0)

        async def main():
            # One turn of the loop runs all of these, and takes longer than the threshold.
            await asyncio.gather(*(short() for _ in range(1500)))
            asyncio.get_running_loop().call_later(0.01, load)
            await asyncio.sleep(0.2)
            search()

        {loop}.run(main())
        print(json.dumps(["stalls", sum(b - a > 0.128 for a, b in zip(starts, starts[1:]))]))
    """)
    assert functions(assert_timed(program, "load")) == ["load"]
    frames = assert_timed(program, "search")["frames"]
    assert [(f["function"], f["file"]) for f in frames[-3:]] == [
        ("main", "app.py"),
        ("search", "app.py"),
        ("match", "re/__init__.py"),
    ]
    assert sum("short" in functions(hang) for hang in program.hangs()) <= program.timed["stalls"]


def test_a_hang_is_charged_to_what_held_it_longest(program):
    program.run("""
        def first(): time.sleep(0.3)
        def tokens(): time.sleep(0.25)
        def tree(): time.sleep(0.2)
        def parse(): tokens(), tree()
        def last(): time.sleep(0.1)
        with hang_monitor.task(route="/save"):
            with hang_monitor.task(step=2):
                first(), parse(), last()
    """)
    hang = program.hang_in("parse")
    assert hang["annotations"] == {"route": "/save", "step": "2"}


@LOOPS
def test_a_protocols_callback_and_one_written_in_c_are_found(program, loop):
    program.run(f"""
        import socket, {loop}

        class Slow(asyncio.Protocol):
            def data_received(self, data):
                with timed("Slow.data_received"):
                    time.sleep(0.8)

        async def main():
            ours, theirs = socket.socketpair()
            await asyncio.get_running_loop().create_connection(Slow, sock=ours)
            theirs.send(b"x")
            await asyncio.sleep(0.05)
            asyncio.get_running_loop().call_soon(time.sleep, 0.2)
            await asyncio.sleep(0.05)

        {loop}.run(main())
    """)
    assert functions(assert_timed(program, "Slow.data_received"))[-1] == "Slow.data_received"
    assert program.hang_in("sleep")["duration_ms"] >= 180


@LOOPS
def test_one_call_inside_a_running_loop_is_enough(program, loop):
    source = f"""
        import {loop}

        def first(): time.sleep(0.2)
        def second(): time.sleep(0.2)

        async def main():
            hang_monitor.start("reports", labels={{"release": 2.4}}, client="desk-7")
            first()
            await asyncio.sleep(0.2)
            second()

        {loop}.run(main())
    """
    program.run(source, to=None)
    assert functions(program.hang_in("first"))[-1] == "first"
    assert functions(program.hang_in("second"))[-2:] == ["main", "second"]
    assert {(r["client"], r["labels"]["release"]) for r in program.reports()} == {("desk-7", "2.4")}


def test_heartbeats_watch_any_thread_until_it_is_idle(program):
    program.run("""
        def job():
            with timed("job"):
                time.sleep(0.4)

        def wait(): time.sleep(0.3)

        def work():
            hang_monitor.heartbeat()
            job()
            hang_monitor.heartbeat()
            hang_monitor.idle()
            wait()
            hang_monitor.heartbeat()

        threading.Thread(target=work).start()
        time.sleep(1)
    """)
    assert assert_timed(program, "job")["thread"] == "work"
    assert not [hang for hang in program.hangs() if "wait" in functions(hang) or not hang["frames"][-1].get("file")]


def test_tks_timer_can_be_the_heartbeat(program):
    pytest.importorskip("tkinter")
    program.run("""
        import tkinter
        root = tkinter.Tcl()

        def beat():
            hang_monitor.heartbeat()
            root.after(20, beat)

        def on_click():
            time.sleep(0.4)
            root.after(100, root.quit)

        beat()
        root.after(100, on_click)
        root.mainloop(-1)
    """)
    assert program.hang_in("on_click")["duration_ms"] >= 360


@ON_LINUX
def test_a_call_that_sleeps_with_the_gil_is_no_pause(program):
    program.run("""
        import ctypes
        usleep = ctypes.PyDLL(None).usleep

        @hang_monitor.task()
        def driver():
            with timed("driver"):
                usleep(500_000)

        driver()
    """)
    assert functions(assert_timed(program, "driver"))[-1] == "driver"


@ON_LINUX
def test_a_regex_in_another_thread_freezes_the_loop_and_gets_the_blame(program):
    program.run("""
        subject = slow_subject(0.3)

        def search():
            time.sleep(0.1)
            re.match("(a+)+b", subject)
            time.sleep(0.1)

        asyncio.run(asyncio.to_thread(search))
    """)
    hang = program.hang_in("search")
    assert (hang["thread"], hang["annotations"]) == ("main", {"gil": "held by another thread"})


def test_a_collection_is_not_charged_to_the_code_that_it_interrupted(program):
    source = """
        import gc
        gc.disable()
        heap = [[] for _ in range(300_000)]
        with hang_monitor.task():
            start = time.perf_counter()
            while time.perf_counter() < start + 0.2:
                gc.collect()
    """
    assert functions(program.run(source).hang_in("<module>")) == ["<module>", "(garbage collection)"]


@pytest.mark.parametrize("forever", ["time.sleep(999)", pytest.param("re.match('(a+)+b', 'a' * 99)", marks=ON_LINUX)])
def test_a_hang_that_never_ends_is_reported(program, forever):
    with program.start(f"""
        async def stuck():
            {forever}
        asyncio.run(stuck())
    """) as process:
        try:
            wait_for(lambda: any("stuck" in functions(hang) for hang in program.hangs()), "the report")
        finally:
            process.kill()
    assert program.hang_in("stuck")["annotations"] == {"unfinished": "true"}


def test_a_long_hang_counts_once_when_it_ends(program):
    with program.start("""
        with hang_monitor.task():
            input()
    """) as process:
        (early,) = wait_for(program.hangs, "the first version")
        process.communicate("\n")
    (hang,) = program.hangs()
    assert hang["duration_ms"] > early["duration_ms"] and not hang["annotations"]


def test_a_stopped_process_neither_hangs_nor_is_observed(program):
    source = """
        with timed("all"), hang_monitor.task():
            os.kill(os.getpid(), __import__("signal").SIGSTOP)
    """
    with program.start(source, "--threshold-ms", "700") as process:
        wait_for(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED, "the stop", pause=0.05)
        time.sleep(1.5)
        process.send_signal(signal.SIGCONT)
        taken = float(process.communicate()[0].strip("]\n").split()[-1])
    assert taken > 1500 and not program.hangs()
    assert sum(report["observed_ms"] for report in program.reports()) < 1400


def test_a_debugger_that_waits_is_no_hang(program):
    with program.start("""
        def debugged():
            breakpoint()
            return
        with hang_monitor.task():
            debugged()
    """) as process:
        process.stdout.readline()
        time.sleep(1)
        process.communicate("continue\n")
    assert program.reports() and not [hang for hang in program.hangs() if hang["duration_ms"] > 900]


@ON_LINUX
@LOOPS
def test_a_healthy_loop_lets_the_watcher_sleep_and_is_observed_throughout(program, loop):
    program.run(f"""
        import {loop}
        from hang_monitor.watcher import Watcher

        ticks, sample = [], Watcher._sample
        Watcher._sample = lambda watcher, tick: ticks.append(tick) or sample(watcher, tick)

        async def main():
            with timed("all"):
                for _ in range(120):
                    await asyncio.sleep(0.005)
                with timed("main"):
                    time.sleep(0.3)
            print(json.dumps(["skipped", sum(tick.skipped for tick in ticks)]))

        {loop}.run(main())
    """)
    assert_timed(program, "main")
    assert program.timed["skipped"] > 0
    assert sum(report["observed_ms"] for report in program.reports()) >= 0.95 * program.timed["all"]
