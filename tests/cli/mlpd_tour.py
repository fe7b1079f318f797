"""Builds a capture with every kind of MLPD record. Run as a script, it writes the fixtures."""

import random
import sys
from pathlib import Path

from mlpd_file import MAIN, OTHER, START, THIRD
from mlpd_model import INT64, PERFORMANCE, Capture


def tour(version, bits=64, seed=1, rounds=4):
    """Returns a capture of every record in this version, on three threads that flush late."""
    rng = random.Random(seed)
    c = Capture(version, bits)
    high = 0x7F00_0000_0000 if bits == 64 else 0xE000_0000
    methods = [base + 8 * rng.randrange(4000) for base in [0x0900_0000] * 9 + [high] * 3]
    types = [0x0A00_0000 + 0x100 * i for i in range(4)]
    kinds = {1 + kind: (0x200, kind) for kind in range(8)} | {200: (PERFORMANCE, INT64)}

    def obj():
        return rng.choice([high, high, 0x1000_0000]) + 8 * rng.randrange(1, 10**6)

    def stack():
        return rng.choice([None, rng.choices(methods[-4:], k=rng.randrange(7))])

    def calls():
        for _ in range(rng.randrange(1, 90)):
            c.step = rng.choice(
                [0, 1, 90, 200, 200, 9000, 40_000] + [2**22] * (rng.random() < 0.1)
            )
            c.call(rng.choice(["enter", "leave"] * 5 + ["unwind"]), rng.choice(methods))
        c.step = 1000

    def calls_in_turn():
        for _ in range(rng.randrange(30, 60)):
            c.on(rng.choice([MAIN, OTHER, THIRD, c.thread])).step = rng.choice([0, 1, 300])
            c.call(rng.choice(["enter", "leave"]), rng.choice(methods))
            if rng.random() < 0.1:
                c.alloc(obj(), types[0], 16, stack())
        c.step = 1000

    def late_samples():
        now = c.time - START
        for back in rng.sample(range(9000), 3):
            c.at(now - back).sample(rng.choice([MAIN, OTHER]), obj(), rng.choices(methods, k=3))
        c.at(now + 2000)

    def counter_values():
        small = [
            rng.randrange(-(2**31), 2**31),
            rng.randrange(2**32),
            rng.randrange(-99, 2**31),
        ]
        large = [rng.randrange(-(2**62), 2**62), rng.randrange(2**64), rng.random()]
        values = small + large + [rng.choice([None, "text"]), rng.randrange(999), rng.randrange(99)]
        c.counter_values(dict(rng.sample(list(zip(kinds, values)), 7)))

    def collection():
        c.stop(0).phase("collection_begin", 0)
        for event in ["mark_start", "mark_end", "reclaim_start", "reclaim_end"] * (version < 14):
            c.phase(event, 0)
        c.roots([obj()])
        c.moves([(obj(), obj()) for _ in range(rng.choice([1, 5, 32]))])
        c.phase("collection_end", 0).heap_size(3 << 30).restart(0).phase("world_unlocked", 0)

    def shot():
        references = [(16 + 8 * i, high + 8 * i) for i in range(rng.choice([0, 3, 130]))]
        c.shot([obj(), obj()], [(obj(), types[0], 2000, references), (obj(), types[1], 24)])

    actions = [calls] * 3 + [calls_in_turn, late_samples, counter_values, collection, shot]
    actions += [lambda: c.alloc(obj(), rng.choice(types), 8 * rng.randrange(2, 40), stack())] * 9
    actions += [
        lambda: c.handle(rng.randrange(999), rng.randrange(4), obj(), stack()),
        lambda: c.handle(rng.randrange(999), rng.randrange(4), None, stack()),
        lambda: c.throw(obj(), stack()).clause(rng.choice([0, 1, 2, 4]), 1, methods[0], obj()),
        lambda: [c.monitor(state, obj(), stack()) for state in (1, 2, 3)],
        lambda: c.code_buffer(rng.choice([0, 5, 6]), obj()).symbol(obj(), "native"),
    ]
    actions += [lambda: c.finalize(obj()).sync_point(rng.randrange(3))] * (version >= 13)
    actions += [lambda: c.root_range(obj(), 64, 3, types[0], "statics")] * (version >= 15)
    actions += [lambda: c.binary(obj(), "/lib/a.so").coverage()] * (version <= 15)
    actions += [lambda: c.aot_id("build")] * (version >= 16)

    c.domain(0, "root").image(0x0B00_0000, "/a.dll").assembly(0x0B00_1000, "a").context(0, 0)
    c.alloc(obj(), types[0], 3 << 30).name_counters(kinds).flush()
    for thread, name in [(MAIN, "Main"), (OTHER, "wörker"), (THIRD, "third")]:
        c.on(thread).start_thread().name_thread(name)
    for number, vtable in enumerate(types):
        c.type(vtable, f"Type{number}")
    for number, method in enumerate(dict.fromkeys(methods)):
        c.on(OTHER).name_method(method, f"P:M{number} ()", *[obj(), 50] * (number % 2))
    for _ in range(rounds):
        for action in rng.sample(actions, len(actions)):
            c.on(rng.choice([MAIN, MAIN, OTHER, THIRD]))
            action()
            if rng.random() < 0.15:
                c.flush(rng.choice([MAIN, OTHER, THIRD]))
    c.on(THIRD).domain(1, "child").klass(0x0C00_0000, "Gone", unload=True).unload_domain(1)
    c.assembly(0x0B00_1000, "a", unload=True).image(0x0B00_0000, "/a.dll", unload=True)
    return c.end_thread().on(MAIN).shut_down()


FIXTURES = {"v11.mlpd": (11, 64), "v13-32.mlpd": (13, 32), "v17.mlpd": (17, 64)}

if __name__ == "__main__":
    for name, layout in FIXTURES.items():
        tour(*layout).save(Path(sys.argv[1]) / name)
