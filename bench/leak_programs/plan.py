"""Draws the plan of a program from a seed.

Any 20 consecutive seeds give each kind once on each runtime. A program has one structure of its
kind, and beside it healthy structures and garbage. Every leak reaches 2 MiB and 5% of the live
heap, and goes on into the last part of the run. Every healthy structure reaches its bound in the
first half of the run."""

import math
from collections.abc import Callable
from dataclasses import replace
from random import Random

from . import on_libgc, on_mono
from .model import KIB, MIB, Ending, Item, Pattern, Place, Plan, Runtime, Span, Structure

LEAKING_KINDS = ("linear", "bursty", "slow", "doubling", "hidden")
HEALTHY_KINDS = ("window", "eviction", "warm-up", "batches", "pool")
KINDS = LEAKING_KINDS + HEALTHY_KINDS
SEEDS_FOR_ALL_KINDS = len(KINDS) * len(Runtime)

# These leave a margin above 2 MiB and 5%, because the sizes of objects are approximate.
SMALLEST_LEAK = 2.15 * MIB
MOST_HEALTHY_PER_LOST_BYTE = 16

TYPES = "Session Order Message Ticket Frame Invoice Packet Document Account Request Tile".split()
VERBS = "accept handle import process receive render schedule update dispatch index".split()
VARIABLES = "registry pending recent cached active known waiting history tracked opened".split()


class Planner:
    """Makes the structures of one program. Each public method is a kind, and takes its bytes."""

    def __init__(self, random: Random, runtime: Runtime) -> None:
        self.random = random
        self.runtime = runtime
        self.language = on_mono if runtime is Runtime.MONO else on_libgc
        self.steps = random.randrange(2_000, 10_000)
        self.types, self.verbs, self.variables = (
            random.sample(names, len(names)) for names in (TYPES, VERBS, VARIABLES)
        )

    def between(self, low: float, high: float) -> float:
        """Draws a number of which every order of magnitude is equally likely."""
        return math.exp(self.random.uniform(math.log(low), math.log(max(low, high))))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def item(self, least_bytes: float) -> Item:
        name = self.types.pop()
        while True:
            length = int(self.between(64, max(24 * KIB, 2 * least_bytes)))
            lengths = range(length, self.random.choice([length + 1, 2 * length]))
            item = Item(
                name,
                numbers=self.random.randint(2, 10),
                text_length=int(self.between(12, 300)) if self.chance(0.5) else 0,
                buffer_lengths=lengths if self.chance(0.45) else range(0),
                has_detail=self.chance(0.3),
                has_factory=self.chance(0.5),
                reads_buffer=self.chance(0.5),
            )
            if item.bytes(self.runtime) >= least_bytes:
                return item

    def structure(
        self, pattern: Pattern, size: float, item: Item | None = None, most_items: int = 100_000
    ) -> Structure:
        """Returns a structure whose capacity takes `size` bytes, and which has no spans yet."""
        choices = [c for c in self.language.CONTAINERS if c.supports(pattern)]
        if item:
            choices = [c for c in choices if size / item.bytes(self.runtime) <= c.most_items]
        container = self.random.choice(choices)
        item = item or self.item(size / min(most_items, container.most_items))
        empty = Structure(pattern, *self.names_and_place(), container, item, ())
        return replace(empty, capacity=math.ceil(size / empty.entry_bytes(self.runtime)))

    def names_and_place(self) -> tuple[str, str, Place]:
        return self.verbs.pop(), self.variables.pop(), self.random.choice(list(Place))

    def throughout(self, ids: float) -> tuple[Span, ...]:
        return (Span(0, self.steps, math.ceil(ids)),)

    def turning_over(self, structure: Structure, least: float, most: float) -> Structure:
        """Passes a multiple of its capacity through a structure. The multiple is smaller for a
        large one, to keep the run short."""
        size = structure.capacity * structure.entry_bytes(self.runtime)
        most = min(most, 100 * MIB / size, 400_000 / structure.capacity)
        ids = structure.capacity * self.between(least, most)
        return replace(structure, spans=self.throughout(ids))

    def linear(self, size: float, item: Item | None = None) -> Structure:
        kept = self.structure(Pattern.KEEP, size, item)
        return replace(kept, spans=self.throughout(kept.capacity), capacity=0)

    def bursty(self, size: float) -> Structure:
        """Has one burst, of a random size and at a random moment, in each part of the run."""
        steady = self.linear(size)
        weights = [self.between(1, 4) for _ in range(self.random.randint(5, 14))]
        part = self.steps // len(weights)
        spans = []
        for number, weight in enumerate(weights):
            length = math.ceil(part * self.between(0.01, 0.25))
            begin = number * part + self.random.randrange(part - length)
            spans.append(Span(begin, begin + length, math.ceil(steady.ids * weight / sum(weights))))
        return replace(steady, spans=tuple(spans))

    def slow(self, size: float) -> Structure:
        """In half of the programs, most objects from the leak's own stack die at once."""
        steady = self.linear(size)
        period = round(self.between(2, min(50, 600_000 / steady.ids))) if self.chance(0.5) else 1
        return replace(steady, spans=self.throughout(steady.ids * period), period=period)

    def doubling(self, size: float) -> Structure:
        array = self.random.choice(self.language.ARRAYS)
        spans = self.throughout(size / array.entry_bytes)
        return Structure(Pattern.APPEND, *self.names_and_place(), array, None, spans)

    def hidden(self, size: float, working_size: float) -> list[Structure]:
        """Hides a leak under a working set of the same type. The leak comes first."""
        item = self.item(max(size, working_size) / 50_000)
        if self.chance(0.5):
            return [self.linear(size, item), self.window(working_size, item)]
        window = self.turning_over(self.structure(Pattern.FAULTY_WINDOW, working_size, item), 4, 20)
        lost = math.ceil(size / window.entry_bytes(self.runtime))
        period = max(2, (window.ids - window.capacity) // lost)
        spans = self.throughout(window.capacity + lost * period)
        return [replace(window, spans=spans, period=period)]

    def window(self, size: float, item: Item | None = None) -> Structure:
        return self.turning_over(self.structure(Pattern.WINDOW, size, item), 3, 30)

    def eviction(self, size: float) -> Structure:
        if self.chance(0.6):
            return self.turning_over(self.structure(Pattern.EVICT, size), 3, 30)
        # Random keys fill 98% of the slots once there have been four for each.
        return self.turning_over(self.structure(Pattern.OVERWRITE, size, most_items=40_000), 8, 30)

    def warm_up(self, size: float) -> Structure:
        if self.chance(0.4):
            table = self.structure(Pattern.MEMOIZE, size, most_items=30_000)
            return replace(table, spans=self.throughout(table.capacity * self.between(10, 30)))
        table = self.linear(size)
        end = 1 if self.chance(0.3) else int(self.steps * self.random.uniform(0.05, 0.45))
        return replace(table, spans=(Span(0, end, table.ids),))

    def batches(self, size: float) -> Structure:
        return self.turning_over(self.structure(Pattern.BATCH, size), 4, 30)

    def pool(self, size: float) -> Structure:
        pool = self.structure(Pattern.POOL, size, most_items=10_000)
        waves = self.random.randint(50, 120)
        period = math.ceil(waves * self.random.uniform(0.02, 0.35))
        return replace(pool, spans=self.throughout(waves), period=period)

    def healthy(self, kind: str, size: float) -> Structure:
        kinds: list[Callable[[float], Structure]]
        kinds = [self.window, self.eviction, self.warm_up, self.batches, self.pool]
        return kinds[HEALTHY_KINDS.index(kind)](size)

    def garbage(self, size: float, item: Item | None) -> Structure:
        most_items = 300_000
        if not item or size / item.bytes(self.runtime) > most_items:
            item = self.item(size / most_items)
        spans = self.throughout(size / item.bytes(self.runtime))
        return Structure(Pattern.DISCARD, self.verbs.pop(), "", Place.STATIC, None, item, spans)


def leak_and_its_cover(planner: Planner, kind: str, smallest: float) -> list[Structure]:
    match kind:
        case "linear":
            return [planner.linear(planner.between(smallest, 40 * MIB))]
        case "bursty":
            return [planner.bursty(planner.between(smallest, 40 * MIB))]
        case "slow":
            return [planner.slow(planner.between(smallest, 1.5 * smallest))]
        case "doubling":
            return [planner.doubling(planner.between(smallest, 24 * MIB))]
        case _:
            size = planner.between(smallest, 10 * MIB)
            return planner.hidden(size, planner.between(1.5 * size, min(12 * size, 30 * MIB)))


def plan_for(seed: int, smallest_leak: float = SMALLEST_LEAK) -> Plan:
    random = Random(seed)
    runtime = list(Runtime)[seed % len(Runtime)]
    kind = KINDS[seed // len(Runtime) % len(KINDS)]
    planner = Planner(random, runtime)

    if kind in LEAKING_KINDS:
        structures = leak_and_its_cover(planner, kind, smallest_leak)
        leak = structures[0]
        lost = (leak.entries_at_end() - leak.capacity) * leak.entry_bytes(runtime)
        cover = sum(s.capacity * s.entry_bytes(runtime) for s in structures)
        room = min(36 * MIB, MOST_HEALTHY_PER_LOST_BYTE * lost - cover)
    else:
        structures = [planner.healthy(kind, planner.between(2 * MIB, 24 * MIB))]
        leak, room = None, 24 * MIB
    main_item = structures[0].item

    others = random.randint(1 if leak else 0, 3)
    is_crowded = planner.chance(0.25)
    for _ in range(others):
        size = room / others if is_crowded else planner.between(256 * KIB, room / others)
        structures.append(planner.healthy(random.choice(HEALTHY_KINDS), size))
    garbage = planner.between(200, 400) if kind == "slow" else planner.between(40, 250)
    for item in main_item if planner.chance(0.4) else None, None:
        structures.append(planner.garbage(garbage * MIB / 2, item))
    random.shuffle(structures)

    return Plan(
        seed,
        runtime,
        kind,
        planner.steps,
        tuple(structures),
        leak,
        threads=random.randint(2, 4) if planner.chance(0.25) else 1,
        collects_every=planner.steps // random.randint(3, 12) if planner.chance(0.25) else 0,
        final_collections=random.randint(1, 4) if planner.chance(0.15) else 0,
        ending=random.choice(list(Ending)),
        limit=random.choice(["256K", "1M", "8M"]) if planner.chance(0.2) else None,
        has_wrapper=planner.chance(0.5),
        is_optimized=planner.chance(0.6),
    )
