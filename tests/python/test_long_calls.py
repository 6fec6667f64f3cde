"""Progress, cancelling, Ctrl-C, threads and forks."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

import syncline
from problems import TRUTH, noise, planted

# The annealing then takes days.
ENDLESS = {"method": "clm", "cooling": 1 - 1e-12, "max_steps": 2**31 - 1}


def test_a_function_follows_and_cancels():
    seen = []
    syncline.group(noise(50), progress=lambda *where: seen.append(where))
    assert seen[0] == ("oscillators", 0)
    assert "finishing" in dict(seen)
    with pytest.raises(RuntimeError, match="cancelled at step 2 of the oscillators"):
        syncline.group(noise(50), progress=lambda stage, step: step < 2)
    with pytest.raises(KeyError, match="oscillators"):
        syncline.group(noise(50), progress=lambda stage, step: {}[stage])
    assert_array_equal(syncline.group(planted()).labels, TRUTH)


def test_a_function_may_group_too():
    inner = []
    outer = syncline.group(noise(50), progress=lambda *_: inner.append(syncline.group(planted())))
    assert_array_equal(outer.labels, syncline.group(noise(50)).labels)
    assert_array_equal(inner[-1].labels, TRUTH)


def test_ctrl_c_from_a_thread_that_needs_the_gil_stops_a_call():
    f = noise(300)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        syncline.group(f, **ENDLESS)
    signal.signal(signal.SIGINT, previous)


def test_the_line_of_progress_is_shown_and_wiped(monkeypatch):
    written = []

    class Terminal:
        def write(self, text):
            written.append(text)
            signal.setitimer(signal.ITIMER_REAL, 0.001 if len(written) == 1 else 0)

    def stop(*_):
        raise TimeoutError

    monkeypatch.setattr(sys, "stderr", Terminal())
    previous = signal.signal(signal.SIGALRM, stop)
    with pytest.raises(TimeoutError):
        syncline.group(noise(300), progress=True, **ENDLESS)
    signal.signal(signal.SIGALRM, previous)
    assert written[0].startswith("\rannealing: step ")
    assert written[-1].isspace()


@pytest.mark.parametrize(
    "call",
    ["group(f)", "group(f, progress=lambda *_: time.sleep(0))", "group(gestalt.custom(99, min))"],
)
def test_a_program_may_end_while_a_daemon_thread_groups(call):
    program = f"""
import threading, time, numpy
from syncline import *
f, started = numpy.eye(50) - 1, threading.Event()
def work():
    while True:
        {call}
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def support(seed):
    return syncline.group(noise(600, seed), threads=2).support


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_children_get_the_same_results():
    expected = [support(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(support, range(4))) == expected
    with multiprocessing.get_context("fork").Pool(2) as children:
        assert children.map_async(support, range(4)).get(timeout=60) == expected
