"""Records the example collector. Each trace is made once per benchmark run and then reused."""

import os
from functools import cache
from pathlib import Path

from harness import OBJECTS, Harness

# Once the heap has filled, one step of both threads logs slightly more events than this.
EVENTS_PER_STEP = 42
FILLING_STEPS = 5000


@cache
def example_trace(harness: Harness, least_events: int) -> Path:
    trace = harness.scratch / f"example-{least_events}.gct"
    steps = FILLING_STEPS + least_events // EVENTS_PER_STEP
    harness.run(
        [harness.build / "example-collector", "--threads", 2, "--steps", steps],
        {"GCTRAIL": f"{OBJECTS['GCTRAIL']},output={trace.name}"},
    )
    return trace


@cache
def example_mix(harness: Harness, events: int) -> Path:
    """Returns a mix of exactly `events` events. driver/mix.h describes the format."""
    mix = harness.scratch / f"example-{events}.mix"
    harness.run([harness.driver("trace"), "mix", example_trace(harness, events), events], into=mix)
    # Flush the file, or the kernel would write it out in the middle of a measurement.
    with mix.open("rb") as file:
        os.fsync(file)
    return mix
