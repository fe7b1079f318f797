"""Reads a trace's events with `grep`, and puts them in a form that tests can compare."""

from harness import query

NOT_FIELDS = {"entry", "worker", "late", "hit", "type"}
NOT_ADDRESSES = NOT_FIELDS | {"event", "time_ns", "tid", "size", "name"}
DERIVED = {"type_name", "stack_frame", "promise", "concurrent_start", "concurrent_finish", "lost"}


def number(value):
    if isinstance(value, list):
        return list(map(number, value))
    return int(value, 16) if isinstance(value, str) and value.startswith("0x") else value


def events_of(trace, *arguments, **options):
    """Returns the events, with addresses as numbers and stacks as methods, outermost first."""
    stacks, events = {0: []}, []
    for event in query("grep", trace, *arguments, **options)["rows"]:
        for key in event.keys() - NOT_ADDRESSES:
            event[key] = number(event[key])
        if event["event"] == "stack_frame":
            stacks[event["stack"]] = stacks[event["caller"]] + [event["method"]]
        elif "stack" in event:
            event["stack"] = stacks[event["stack"]]
        events.append(event)
    return events


def of_kind(events, *kinds):
    return [event for event in events if event["event"] in kinds]


def as_modelled(events):
    return [
        {key: value for key, value in event.items() if key not in NOT_FIELDS}
        for event in events
        if event["event"] not in DERIVED
    ]
