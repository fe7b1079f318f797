"""Writes the plan of a program as C that allocates with libgc."""

from pathlib import Path
from textwrap import indent

from .model import Container, Ending, Item, Place, Plan, Structure
from .steps import buffer_length, fill, step_source, words_of

SUFFIX = ".c"
CLEAR = "memset($c, 0, sizeof *$c);"

CONTAINERS = [
    Container(
        "linked list",
        "list",
        16,
        "list_push($c, item);",
        remove="list_shift($c);",
        clear=CLEAR,
        take="list_shift($c)",
    ),
    Container(
        "hash table",
        "table",
        32,
        "table_put($c, key, item);",
        lacks="*table_find($c, key) == NULL",
        remove="table_remove($c, key);",
        clear=CLEAR,
    ),
    Container("vector", "vector", 8, "vector_push($c, item);", clear=CLEAR, take="vector_pop($c)"),
    Container(
        "array",
        "vector",
        8,
        "*vector_slot($c, key, $N) = item;",
        lacks="*vector_slot($c, key, $N) == NULL",
        is_bounded=True,
    ),
]

ARRAYS = [
    Container("array that GC_realloc doubles", "series", 8, "series_append($c, id, 200);"),
    Container("array that GC_realloc grows by half", "series", 8, "series_append($c, id, 150);"),
    Container("text that is copied to twice the room", "series", 64, "series_write($c, line);"),
]

# Each of these is written only if the program has a container of that type. What leaves a
# container is unlinked from it, since otherwise one stale pointer could keep all later items alive,
# and a healthy program would leak.
LIBRARY = {
    "list": """\
struct cell { struct cell *next; void *item; };
struct list { struct cell *first, *last; };

FUNCTION void list_push(struct list *list, void *item) {
    struct cell *cell = $alloc(sizeof *cell);
    cell->item = item;
    *(list->first ? &list->last->next : &list->first) = cell;
    list->last = cell;
}

FUNCTION void *list_shift(struct list *list) {
    struct cell *cell = list->first;
    if (!cell)
        return NULL;
    list->first = cell->next;
    cell->next = NULL;
    return cell->item;
}
""",
    "table": """\
struct entry { struct entry *next; long key; void *item; };
struct table { struct entry **buckets; long count, size; };

FUNCTION void table_grow(struct table *table) {
    long size = table->size ? 2 * table->size : 16;
    struct entry **buckets = $alloc(size * sizeof *buckets);
    for (long i = 0; i < table->size; i++) {
        for (struct entry *entry; (entry = table->buckets[i]);) {
            table->buckets[i] = entry->next;
            entry->next = buckets[entry->key % size];
            buckets[entry->key % size] = entry;
        }
    }
    table->buckets = buckets;
    table->size = size;
}

FUNCTION struct entry **table_find(struct table *table, long key) {
    if (table->count == table->size)
        table_grow(table);
    struct entry **link = &table->buckets[key % table->size];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

FUNCTION void table_put(struct table *table, long key, void *item) {
    struct entry **link = table_find(table, key);
    if (!*link) {
        *link = $alloc(sizeof **link);
        (*link)->key = key;
        table->count++;
    }
    (*link)->item = item;
}

FUNCTION void table_remove(struct table *table, long key) {
    struct entry **link = table_find(table, key), *entry = *link;
    if (entry) {
        *link = entry->next;
        entry->next = NULL;
        table->count--;
    }
}
""",
    "vector": """\
struct vector { void **items; long count, size; };

FUNCTION void vector_push(struct vector *vector, void *item) {
    if (vector->count == vector->size) {
        vector->size = vector->size ? 2 * vector->size : 8;
        vector->items = $realloc(vector->items, vector->size * sizeof item);
    }
    vector->items[vector->count++] = item;
}

FUNCTION void *vector_pop(struct vector *vector) {
    return vector->count ? vector->items[--vector->count] : NULL;
}

FUNCTION void **vector_slot(struct vector *vector, long index, long size) {
    if (!vector->items)
        vector->items = $alloc(size * sizeof *vector->items);
    return &vector->items[index];
}
""",
    "series": """\
struct series { void *data; long count, size; };

FUNCTION void series_append(struct series *series, double value, long percent) {
    if (series->count == series->size) {
        series->size = series->size ? series->size * percent / 100 : 16;
        long bytes = series->size * sizeof value;
        series->data = series->data ? $realloc(series->data, bytes) : $atomic(bytes);
    }
    ((double *)series->data)[series->count++] = value;
}

FUNCTION void series_write(struct series *series, const char *text) {
    if (series->count == series->size) {
        series->size = series->size ? 2 * series->size : 256;
        char *data = $atomic(series->size);
        series->data = series->data ? memcpy(data, series->data, series->count) : data;
    }
    memcpy((char *)series->data + series->count, text, sizeof line);
    series->count += sizeof line;
}
""",
}

WRAPPERS = """\
static void *checked(void *memory) {
    if (!memory)
        abort();
    return memory;
}

FUNCTION void *xmalloc(size_t size) { return checked(GC_MALLOC(size)); }
FUNCTION void *xmalloc_atomic(size_t size) { return checked(GC_MALLOC_ATOMIC(size)); }
FUNCTION void *xrealloc(void *old, size_t size) { return checked(GC_REALLOC(old, size)); }
"""
WRAPPED = {"alloc": "xmalloc", "atomic": "xmalloc_atomic", "realloc": "xrealloc"}
DIRECT = {"alloc": "GC_MALLOC", "atomic": "GC_MALLOC_ATOMIC", "realloc": "GC_REALLOC"}

ENDINGS = {
    Ending.RETURN: "",
    Ending.EXIT: "exit(0);",
    Ending.SIGTERM: 'puts("waiting");\nfflush(stdout);\nfor (;;)\n    pause();',
    Ending.SIGKILL: "raise(SIGKILL);",
}

PROGRAM = """\
#define GC_THREADS
#include <gc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In a larger program, these functions would be in separate files. */
#define FUNCTION __attribute__((noinline))

void *volatile latest;
char line[64];

static long ramp(long step, long begin, long end, long ids) {
    return step <= begin ? 0 : step >= end ? ids : ids * (step - begin) / (end - begin);
}

static long mix(long id) {
    unsigned long bits = (id + 1) * 0x9E3779B97F4A7C15UL;
    return (bits ^ bits >> 32) * 0xBF58476D1CE4E5B9UL >> 33;
}

$wrappers
FUNCTION char *read_block(long length) {
    return memcpy($atomic(length), line, sizeof line);
}

FUNCTION char *format_text(long id, long length) {
    char *text = memset($atomic(length + 1), 'a' + id % 26, length);
    text[length] = 0;
    return text;
}

$library
$types
struct app {
    long next_step;
$fields
};

struct locals {
    struct app *app;
$locals
};

$statics

$functions
pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

FUNCTION void *work(void *argument) {
    struct locals *locals = argument;
    struct app *app = locals->app;
    for (long step; (step = __sync_fetch_and_add(&app->next_step, 1)) < $steps;) {
$unlocked
        pthread_mutex_lock(&gate);
$locked
        pthread_mutex_unlock(&gate);
    }
    return NULL;
}

int main(void) {
    GC_INIT();
    struct locals locals = {$alloc(sizeof(struct app))};
$main
    return 0;
}
"""

THREADS = """\
pthread_t workers[$threads];
for (int i = 0; i < $threads; i++)
    pthread_create(&workers[i], NULL, work, &locals);
for (int i = 0; i < $threads; i++)
    pthread_join(workers[i], NULL);"""


def function_name(structure: Structure) -> str:
    return f"{structure.verb}_{structure.item.name.lower() if structure.item else 'value'}"


def construction(item: Item) -> list[str]:
    statements = ["item = $alloc(sizeof *item);", "item->values[0] = id;"]
    if item.text_length:
        statements.append(f"item->text = format_text(id, {item.text_length});")
    if item.buffer_lengths:
        function = "read_block" if item.reads_buffer else "$atomic"
        statements.append(f"item->data = {function}({buffer_length(item.buffer_lengths)});")
    if item.has_detail:
        statements.append("item->detail = $alloc(sizeof *item->detail);")
        statements.append("item->detail->counts = $atomic(12 * sizeof(int));")
    return statements


def type_source(item: Item) -> str:
    name = item.name.lower()
    fields = [f"long values[{item.numbers}];"]
    fields += ["char *text;"] * bool(item.text_length) + ["char *data;"] * bool(item.buffer_lengths)
    fields += ["struct { long id; int *counts; } *detail;"] * item.has_detail
    text = f"struct {name} {{ {' '.join(fields)} }};\n"
    if item.has_factory:
        body = "\n    ".join([f"struct {name} *item;", *construction(item), "return item;"])
        text += f"\nFUNCTION struct {name} *{name}_new(long id) {{\n    {body}\n}}\n"
    return text


def function_source(structure: Structure, allocators: dict[str, str]) -> str:
    words = words_of(structure) | allocators
    words |= {
        "c": "store",
        "null": "NULL",
        "declare_item": "struct $T *item;",
        "declare_busy": "void **busy = $alloc(wanted * sizeof *busy);",
    }
    if item := structure.item:
        made = "item = ${T}_new(id);" if item.has_factory else "\n    ".join(construction(item))
        words |= {"T": item.name.lower(), "make": made}
    parameter = f", struct {structure.container.type} *store" if structure.container else ""
    return (
        f"FUNCTION void {function_name(structure)}(long step{parameter}) {{\n"
        f"{step_source(structure, words)}\n}}\n"
    )


def call_source(structure: Structure) -> str:
    owner = {Place.STATIC: "", Place.FIELD: "app->", Place.LOCAL: "locals->"}[structure.place]
    argument = f", &{owner}{structure.variable}" if structure.container else ""
    return f"{function_name(structure)}(step{argument});"


def declarations(plan: Plan, place: Place, prefix: str) -> str:
    return "\n".join(
        f"{prefix}struct {s.container.type} {s.variable};"
        for s in plan.structures
        if s.container and s.place is place
    )


def source(plan: Plan) -> str:
    allocators = WRAPPED if plan.has_wrapper else DIRECT
    used = {s.container.type for s in plan.structures if s.container}
    unlocked = [call_source(s) for s in plan.structures if not s.container]
    if plan.collects_every:
        unlocked.append(f"if ((step + 1) % {plan.collects_every} == 0) GC_gcollect();")
    locked = [call_source(s) for s in plan.structures if s.container]
    main = ["work(&locals);" if plan.threads == 1 else THREADS]
    main += ["GC_gcollect();"] * plan.final_collections + [ENDINGS[plan.ending]]
    words = {
        "wrappers": WRAPPERS if plan.has_wrapper else "",
        "library": "\n".join(text for name, text in LIBRARY.items() if name in used),
        "types": "\n".join(map(type_source, plan.items())),
        "fields": declarations(plan, Place.FIELD, "    "),
        "locals": declarations(plan, Place.LOCAL, "    "),
        "statics": declarations(plan, Place.STATIC, "static "),
        "functions": "\n".join(function_source(s, allocators) for s in plan.structures),
        "steps": str(plan.steps),
        "threads": str(plan.threads),
        "unlocked": indent("\n".join(unlocked), " " * 8),
        "locked": indent("\n".join(locked), " " * 8),
        "main": indent("\n".join(main), "    "),
    }
    return fill(PROGRAM, words | allocators)


def compile_command(plan: Plan, path: Path) -> list[str | Path]:
    options = ["-g", "-O2" if plan.is_optimized else "-O0", "-pthread"]
    return ["cc", *options, "-o", path.with_suffix(""), path, "-lgc"]


def run_command(path: Path) -> list[str | Path]:
    return [path.with_suffix("")]


def type_pattern(leak: Structure) -> str:
    """Returns a regular expression for the sites of a leak, which stand in for types on libgc."""
    assert leak.container
    functions = [function_name(leak), rf"{leak.container.type}_\w+", *WRAPPED.values()]
    if leak.item:
        functions += [f"{leak.item.name.lower()}_new", "read_block", "format_text"]
    return rf"({'|'.join(functions)})\b.*"


def holder_pattern(leak: Structure) -> str:
    """Returns a regular expression for a part of the route that holds a leak."""
    return rf"\b{leak.variable}\b" if leak.place is Place.STATIC else r"\bstack\b"
