"""Measures what emitting an event costs the calling thread, with the output discarded."""

from collections.abc import Iterator, Mapping
from functools import partial

from harness import OBJECTS, Harness
from lttng_daemon import private_daemon
from pairing import interleave
from table import Row, ratio_row

EVENTS_PER_THREAD = 50_000_000
ROUNDS = 11
SWITCHED_OFF_EVENTS = 200_000_000
SWITCHED_OFF_ROUNDS = 41


def caller_ns(harness: Harness, peer: str, threads: int, env: Mapping[str, str] = {}) -> float:
    events = harness.events(EVENTS_PER_THREAD)
    numbers = harness.numbers([harness.driver(peer), threads, events], env)
    return numbers["caller_ns"] / (threads * events)


def switched_on(harness: Harness) -> Iterator[Row]:
    exact = {"GCTRAIL": "level=objects,order=exact"}
    for threads, title in (1, "Caller, 1 thread"), (2, "Caller, 2 threads"):
        ns = interleave(
            title,
            harness.rounds(ROUNDS),
            {
                "bare": partial(caller_ns, harness, "bare", threads),
                "gctrail": partial(caller_ns, harness, "gctrail", threads, OBJECTS),
                "exact": partial(caller_ns, harness, "gctrail", threads, exact),
                "barectf": partial(caller_ns, harness, "barectf", threads),
            },
        )
        yield ratio_row(f"{title}, against the bare store", ns["gctrail"], ns["bare"], "ns", 1.5)
        yield ratio_row(f"{title}, against barectf", ns["gctrail"], ns["barectf"], "ns", 1 / 3)
        measure = f"{title}, `order=exact` against barectf"
        yield ratio_row(measure, ns["exact"], ns["barectf"], "ns", None)


def switched_off(harness: Harness) -> Iterator[Row]:
    events = harness.events(SWITCHED_OFF_EVENTS)
    with private_daemon(harness) as daemon:

        def event_ns(peer: str) -> float:
            command = daemon.inside([harness.driver(peer), 1, events])
            settings = f"level=gc,output={harness.scratch / 'off.gct'}"
            return harness.numbers(command, {"GCTRAIL": settings})["caller_ns"] / events

        ns = interleave(
            "Switched off",
            harness.rounds(SWITCHED_OFF_ROUNDS),
            {peer: partial(event_ns, peer) for peer in ("none", "gctrail", "lttng")},
        )
    measure = "Event switched off, against a disabled LTTng tracepoint"
    yield ratio_row(measure, ns["gctrail"], ns["lttng"], "ns", 1)
