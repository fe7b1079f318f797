"""Watches real Mono and Guile programs through the JSON lines of `top`, and reads the corpus."""

import subprocess
from contextlib import contextmanager

import pytest

import boehm
import guile
import mono
from harness import CORPUS, GCTRAIL, marked, needs_corpus, query
from top_answers import assert_equals_commands, top, watching

# By then, the cache has been full for most of the run, and the leak has about 80 samples.
ROUNDS = 700


@contextmanager
def service(command, *options):
    """Yields the `record` process, and a function that has the service do some rounds."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([GCTRAIL, "record", *options, "--", *command], **pipes) as process:

        def serve(rounds):
            print(rounds, file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"

        serve(1)
        yield process, serve


def has_growth_first(site):
    def condition(summary):
        rows = summary["rows"]
        return rows and rows[0]["site"].startswith(site) and rows[0]["growth_bytes"]

    return condition


def watch_leak(command, site):
    """A loaded machine can make the leak's pace uneven, so the service runs until it shows."""
    with service(command) as (process, serve), watching(process.pid) as watcher:
        serve(ROUNDS)
        shows_leak = has_growth_first(site)
        leaking = watcher.until(lambda summary: shows_leak(summary) or serve(5))
        process.stdin.close()
        last = watcher.last()
    summary = leaking["summary"]
    assert summary["state"] == "recording"
    assert summary["heap_bytes"] > 0 and summary["rss_bytes"] > 0
    assert "allocation" in [pause["cause"] for pause in summary["recent_pauses"]]
    assert last["summary"]["state"] == "ended" and last["summary"]["live_bytes"] > 0
    assert_equals_commands(last, "trace.gct")


@marked(mono.needs_mono)
def test_a_leak_on_mono_comes_first_and_the_totals_agree(exe):
    watch_leak(["mono", exe("service"), "0"], "Service:Leak")


@marked([*boehm.needs_boehm, boehm.needs("guile")])
def test_a_leak_on_guile_comes_first_and_the_totals_agree(guile_environment):
    watch_leak(guile.script("service.scm", 0), "leak!")


@marked(mono.needs_mono)
def test_attaching_after_a_limit_has_removed_the_start(exe):
    with service(["mono", exe("service"), "0"], "--limit", "1MiB") as (process, serve):
        while not query("info", "trace.gct", status=None)["summary"]["first_entry"]:
            serve(1000)
        with watching("trace.gct") as watcher:
            watcher.until(lambda summary: summary["summary"]["held_bytes"])
            process.stdin.close()
            last = watcher.last()
    assert last["summary"]["start_ns"] > 0 and "the totals begin at" in last["told"]
    (table,) = [row for row in last["rows"] if row["type"] == "Row"]
    # It has 14 MiB, and the standard deviation of the estimate is about 1 MiB at most.
    assert 5 << 20 < table["held_bytes"] < 25 << 20


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "mlpd/v17-mono-6.12.0/alloc.mlpd.zst",
        "mlpd/v16-mono-5.14.0/alloc-calls.mlpd.zst",
        "sgen/real/mono-6.8-forced.bin",
        "sgen/synthetic/4.0-lp64.bin",
    ],
)
def test_monos_own_formats_have_the_totals_of_the_commands(name):
    last = top(CORPUS / name)
    assert last["summary"]["held_bytes"] is None
    assert_equals_commands(last, CORPUS / name)
