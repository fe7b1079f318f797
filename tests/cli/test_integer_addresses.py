"""An address or a type may be a pointer or an integer, in C and in C++, without any warning."""

import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, not_sanitized, query

PROGRAM = r"""
#include <gctrail/collector.h>

enum tag { PAIR = 5 };
static struct { unsigned tag : 4; uint32_t offset; } header = {6, 0x3000};
static int calls;

static void *next(void) { return (void *)(uintptr_t)(0x4000 + 16 * calls++); }

static void roots(gct_walk *walk, void *context)
{
    gct_walk_reference(walk, 0x10, *(uintptr_t *)context);
    gct_walk_tagged_reference(walk, 0x18, 0x5000, 0x5003);
    gct_walk_weak_reference(walk, NULL, header.offset);
}

static void fields(gct_walk *walk, void *object, void *context)
{
    (void)context;
    if ((uintptr_t)object == 0x5003)
        gct_walk_reference(walk, 0x5008, 0x6000);
}

#ifdef __cplusplus
template <int A, int B> static uintptr_t sum() { return A + B; }
struct handle { operator void *() const { return next(); } };
#endif

int main(void)
{
    uintptr_t word = 0x1000;
    const uint64_t wide = 0x2000;
    gct_value values[1];
    gct_start_from_env(NULL);
    gct_emit_alloc(word, PAIR, 16);
    gct_emit_alloc(header.offset, header.tag, 16);
    gct_emit_copy(word, wide, 0, 0);
    gct_emit_mark(next(), NULL, 0);
    gct_signal_use(word + 8);
#ifdef __cplusplus
    gct_emit_store(sum<1, 2>(), nullptr, 0, handle());
#else
    gct_emit_store(3, NULL, 0, next());
#endif
    values[0] = gct_addr(wide);
    gct_emit(GCT_EV_free, values, 1);
    gct_walk_heap(roots, fields, &word);
    return 0;
}
"""
WARNINGS = "-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wcast-qual -Werror".split()


@not_sanitized
@pytest.mark.parametrize(
    "compiler", ["cc -xc -std=c11 -Wbad-function-cast", "c++ -xc++ -std=c++11"]
)
def test_pointers_and_integers(compiler):
    Path("program.c").write_text(PROGRAM)
    subprocess.run(
        [*compiler.split(), *WARNINGS, f"-I{ROOT}/include", "program.c", "-xnone"]
        + [BUILD / "lib" / "libgctrail.a", "-lzstd", "-pthread"],
        check=True,
    )
    subprocess.run(["./a.out"], env={"GCTRAIL": "level=objects,order=exact"}, check=True)
    keys = "obj", "ptr", "from", "to", "vtable", "value"
    events = {
        (row["event"], *(int(row[key], 16) for key in keys if key in row))
        for row in query("grep", "trace.gct", "--all")["rows"]
    }
    assert events >= {
        ("alloc", 0x1000, 5),
        ("alloc", 0x3000, 6),
        ("copy", 0x1000, 0x2000, 0),
        ("mark", 0x4000, 0),
        ("use", 0x1008),
        ("store", 3, 0, 0x4010),
        ("free", 0x2000),
        ("walk_reference", 0, 0x10, 0x1000),
        ("walk_reference", 0, 0, 0x3000),
        ("walk_reference", 0, 0x18, 0x5000),
        ("walk_reference", 0x5000, 0x5008, 0x6000),
    }
