"""Defines the plan of a generated program, and works out how many bytes it keeps.

A program runs a number of steps. In each step, every structure handles the items that are due,
which have consecutive ids. Its pattern says what it does with them."""

from dataclasses import dataclass
from enum import Enum, auto
from statistics import mean

KIB, MIB = 1 << 10, 1 << 20


class Runtime(Enum):
    MONO = "Mono"
    LIBGC = "libgc"


class Pattern(Enum):
    DISCARD = auto()  # drops each item at once
    KEEP = auto()  # keeps every `period`th item, and drops the others at once
    APPEND = auto()  # appends a number to an array that grows by a factor
    WINDOW = auto()  # keeps the newest `capacity` items
    FAULTY_WINDOW = auto()  # the same, but forgets to remove every `period`th item
    EVICT = auto()  # fills `capacity` slots, and then replaces random ones
    OVERWRITE = auto()  # puts each item into a random one of `capacity` slots
    MEMOIZE = auto()  # looks up a random one of `capacity` keys, and makes what is missing
    BATCH = auto()  # collects `capacity` items, and then drops them all
    POOL = auto()  # for each id, borrows and returns up to `capacity` items, making what is missing


class Place(Enum):
    STATIC = "a static"
    FIELD = "a field"
    LOCAL = "a local"


class Ending(Enum):
    RETURN = "returning"
    EXIT = "exit"
    SIGTERM = "SIGTERM"
    SIGKILL = "SIGKILL"


def heap_bytes(runtime: Runtime, data_bytes: int, header_bytes: int) -> int:
    """Returns an object's size as gctrail counts it. On libgc that is what the program asked for,
    and Mono adds a header and padding."""
    return (header_bytes + data_bytes + 7) // 8 * 8 if runtime is Runtime.MONO else data_bytes


@dataclass(frozen=True)
class Item:
    """One of the program's own types. Each of its parts is optional."""

    name: str
    numbers: int
    text_length: int
    buffer_lengths: range
    has_detail: bool  # a nested object, with an array of its own
    has_factory: bool  # whether one function makes it for all callers
    reads_buffer: bool  # whether the buffer comes from a function that all types share

    def bytes(self, runtime: Runtime) -> float:
        parts = bool(self.text_length) + bool(self.buffer_lengths) + self.has_detail
        total: float = heap_bytes(runtime, 8 * (self.numbers + parts), 16)
        if self.text_length:
            character_bytes = 2 if runtime is Runtime.MONO else 1
            total += heap_bytes(runtime, character_bytes * (self.text_length + 1), 20)
        if lengths := self.buffer_lengths:
            some = lengths[:: len(lengths) // 64 + 1]
            total += mean(heap_bytes(runtime, length, 32) for length in some)
        if self.has_detail:
            total += heap_bytes(runtime, 16, 16) + heap_bytes(runtime, 48, 32)
        return total


@dataclass(frozen=True)
class Container:
    """A kind of container, with the source of its operations. An empty one is not supported.

    In the source, `$c` is the container, `$T` the type of its items, and `$N` its capacity."""

    name: str
    type: str
    entry_bytes: int  # what it takes for each item, at least
    put: str  # adds `item`; a container that has `lacks` stores it under `key`
    lacks: str = ""  # is true if there is nothing under `key`
    remove: str = ""  # removes the item under `key`, or else the oldest
    clear: str = ""
    take: str = ""  # removes any item and yields it, or yields null
    create: str = "new $type()"
    is_bounded: bool = False
    most_items: int = 100_000  # more would take too long
    array_type: str = ""  # for Pattern.APPEND on Mono, a regular expression for the array's name

    def supports(self, pattern: Pattern) -> bool:
        if pattern in (Pattern.EVICT, Pattern.OVERWRITE, Pattern.MEMOIZE):
            return bool(self.lacks)
        needs = {
            Pattern.KEEP: True,
            Pattern.WINDOW: self.remove,
            Pattern.FAULTY_WINDOW: self.remove and self.lacks,
            Pattern.BATCH: self.clear,
            Pattern.POOL: self.take,
        }
        return bool(needs[pattern]) and not self.is_bounded


@dataclass(frozen=True)
class Span:
    """A number of ids that become due at an even rate between two steps."""

    begin: int
    end: int
    ids: int


@dataclass(frozen=True)
class Structure:
    pattern: Pattern
    verb: str  # names the function that runs its steps
    variable: str
    place: Place
    container: Container | None  # is None for Pattern.DISCARD
    item: Item | None  # is None for Pattern.APPEND
    spans: tuple[Span, ...]
    capacity: int = 0
    period: int = 1  # for Pattern.POOL, the number of ids until the load first reaches its peak

    @property
    def ids(self) -> int:
        return sum(span.ids for span in self.spans)

    def entry_bytes(self, runtime: Runtime) -> float:
        item_bytes = self.item.bytes(runtime) if self.item else 0
        return item_bytes + (self.container.entry_bytes if self.container else 0)

    def entries_at_end(self) -> int:
        match self.pattern:
            case Pattern.DISCARD:
                return 0
            case Pattern.KEEP | Pattern.APPEND | Pattern.FAULTY_WINDOW:
                return self.capacity + (self.ids - self.capacity) // self.period
            case Pattern.BATCH:
                return (self.ids - 1) % self.capacity + 1
            case _:
                return self.capacity


@dataclass(frozen=True)
class Plan:
    seed: int
    runtime: Runtime
    kind: str
    steps: int
    structures: tuple[Structure, ...]
    leak: Structure | None  # one of the structures
    threads: int
    collects_every: int  # steps, or 0 for never
    final_collections: int
    ending: Ending
    limit: str | None  # for `record --limit`
    has_wrapper: bool  # whether a C program allocates through xmalloc
    is_optimized: bool

    @property
    def lost_bytes(self) -> float:
        if not self.leak:
            return 0
        lost = self.leak.entries_at_end() - self.leak.capacity
        return lost * self.leak.entry_bytes(self.runtime)

    @property
    def live_bytes(self) -> float:
        """The live heap after the last step, without the spare room in containers."""
        return sum(s.entries_at_end() * s.entry_bytes(self.runtime) for s in self.structures)

    def items(self) -> list[Item]:
        return list(dict.fromkeys(s.item for s in self.structures if s.item))

    def describe(self) -> list[str]:
        """Says what the program does, in a line for the whole and one for each structure."""
        lines = [
            f"Seed {self.seed}, {self.kind} on {self.runtime.value}: loses "
            f"{self.lost_bytes / MIB:.1f} of {self.live_bytes / MIB:.1f} MiB; "
            f"threads {self.threads}; explicit collections "
            f"{self.collects_every and self.steps // self.collects_every} during the work and "
            f"{self.final_collections} after it; ends by {self.ending.value}; limit {self.limit}"
        ]
        for s in self.structures:
            size = s.entry_bytes(self.runtime)
            line = f"{s.verb}: {s.pattern.name}, {s.ids} ids, {size:.0f} bytes for each "
            line += s.item.name if s.item else "number"
            if s.container:
                line += f"; {s.entries_at_end() * size / MIB:.1f} MiB at the end in {s.variable} "
                line += f"({s.container.name}, {s.place.value})"
            lines.append(line + ("; THE LEAK" if s is self.leak else ""))
        return lines
