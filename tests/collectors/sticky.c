/* A mark-region collector with sticky mark bits, after Blackburn and McKinley's Immix.
 *
 * The heap is divided into lines, and objects are allocated in the holes between marked lines. A
 * dead object stays until all of a line is dead, and may then be reclaimed in part.
 *
 * A minor collection leaves the marks as they are, so a marked object is old and is not traced. The
 * barrier remembers the old slots that get young values. A major collection starts with fresh
 * marks, and evacuates a third of the blocks. The first roots are taken to be ambiguous, so their
 * objects are pinned. */
#include "bugs.h"
#include "log.h"
#include "tracer.h"

#include <stdalign.h>
#include <string.h>

#define LINE_BYTES 64
#define BLOCK_BYTES 1024
#define LINES 2048
#define AMBIGUOUS_ROOTS 3
#define COLLECTIONS_PER_MAJOR 4

struct remembered {
    struct object *holder;
    struct slot *slot;
};

static alignas(LINE_BYTES) char heap[LINES * LINE_BYTES];
static bool is_line_marked[LINES];
static bool was_line_marked[LINES]; /* at the last sweep; the allocator skips these */
static size_t cursor, high_water;   /* offsets into the heap */

static struct remembered remembered[MAX_OBJECTS];
static size_t remembered_count;

static uint16_t cycle = 1; /* an object is marked if its `mark` is this */
static bool is_major;
static unsigned allocations;
static uint32_t youngest_collected, youngest; /* serial numbers */

static size_t offset_of(const struct object *object)
{
    return (size_t)((const char *)object - heap);
}

static void *take_memory(size_t size)
{
    for (size_t line = cursor / LINE_BYTES; line * LINE_BYTES < cursor + size; line++) {
        require(line < LINES, "the heap is full");
        if (was_line_marked[line])
            cursor = (line + 1) * LINE_BYTES;
    }
    cursor += size;
    if (cursor > high_water)
        high_water = cursor;
    return &heap[cursor - size];
}

static struct object *allocate(enum kind kind, size_t length)
{
    struct object *object = initialize(take_memory(size_of(kind, length)), kind, length);
    allocations++;
    youngest = object->serial;
    return object;
}

static bool is_marked(const struct object *object)
{
    return object->mark == cycle || object->kind == IMMORTAL;
}

static bool is_dead(const struct object *object)
{
    return !is_marked(object) && object->serial <= youngest_collected;
}

static bool needs_barrier(const struct object *holder, const struct slot *slot,
                          const struct object *value)
{
    (void)slot;
    return value && is_marked(holder) && !is_marked(value);
}

static void barrier(struct object *holder, struct slot *slot, struct object *value)
{
    (void)value;
    require(remembered_count < COUNT_OF(remembered), "the remembered set is full");
    remembered[remembered_count++] = (struct remembered){holder, slot};
}

static bool should_evacuate(const struct object *object)
{
    return is_major && offset_of(object) / BLOCK_BYTES % 3 == cycle % 3U &&
           (!object->is_pinned || strikes("moved-pinned-object", object));
}

static struct object *keep(struct object *object)
{
    if (should_evacuate(object))
        object = evacuate(object, take_memory(object->size));
    else if (!object->is_pinned)
        log_mark(object);
    object->mark = cycle;
    size_t first = offset_of(object) / LINE_BYTES;
    size_t last = (offset_of(object) + object->size - 1) / LINE_BYTES;
    /* An `empty_space` does not say what was freed, so no trace with it could show this bug. */
    if (habits.empties_spaces || !strikes("swept-live-object", object))
        memset(&is_line_marked[first], true, last - first + 1);
    push_gray(object);
    return object;
}

static struct object *survivor(struct object *object)
{
    return is_marked(object) ? object : object->forward;
}

static void pin_ambiguous_roots(void)
{
    for (size_t i = 0; i < AMBIGUOUS_ROOTS; i++) {
        struct object *object = root_set.stack[i].value;
        if (!object)
            continue;
        log_pin(object);
        object->is_pinned = true;
        if (!survivor(object))
            keep(object);
        object->is_pinned = false;
    }
}

static void trace_remembered_set(void)
{
    for (const struct remembered *entry = remembered; entry < remembered + remembered_count;
         entry++) {
        struct object *value = entry->slot->value;
        if (!value || is_marked(value) ||
            !strikes_slot("lost-remembered-slot", entry->holder, entry->slot, value))
            trace_lone_field(entry->holder, entry->slot);
    }
}

static void sweep(void)
{
    bool logs_holes = !log_empty_space(NULL);
    size_t used_lines = (high_water + LINE_BYTES - 1) / LINE_BYTES;
    for (size_t first = 0, end; first < used_lines; first = end + 1) {
        for (end = first; end < used_lines && !is_line_marked[end];)
            end++;
        if (logs_holes && end > first)
            log_empty(&heap[first * LINE_BYTES], (end - first) * LINE_BYTES);
        memset(&heap[first * LINE_BYTES], 0, (end - first) * LINE_BYTES);
    }
    memcpy(was_line_marked, is_line_marked, sizeof was_line_marked);
    cursor = 0;
}

static void collect(void)
{
    static const struct tracer tracer = {keep, survivor, scan_all_gray};
    is_major = (completed_collections + 1) % COLLECTIONS_PER_MAJOR == 0;
    if (is_major) {
        cycle++;
        memset(is_line_marked, false, sizeof is_line_marked);
    }
    begin_tracing(&tracer, is_major);
    pin_ambiguous_roots();
    trace_roots();
    if (is_major)
        scan_object(root_set.immortal);
    else
        trace_remembered_set();
    finish_tracing();
    sweep();
    log_collection_end();
    remembered_count = allocations = 0;
    youngest_collected = youngest;
    completed_collections++;
}

static void work(void)
{
    if (allocations < ALLOCATIONS_PER_CYCLE)
        return;
    log_step_begin();
    collect();
    walk_heap();
    log_step_end();
}

const struct collector sticky_collector = {
    .name = "sticky",
    .design = {.moves = GCT_MOVES_SOME,
               .ageing = GCT_AGE_BY_SURVIVAL,
               .barriers = GCT_BARRIER_GENERATIONAL},
    .has_work_list = true,
    .allocate = allocate,
    .needs_barrier = needs_barrier,
    .barrier = barrier,
    .work = work,
    .is_dead = is_dead,
};
