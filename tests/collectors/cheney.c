/* Cheney's semispace collector. It copies every survivor to the other half of the heap, where the
 * copies that lie between `scanned` and `top` are its work list. */
#include "bugs.h"
#include "log.h"
#include "tracer.h"

#include <stdalign.h>
#include <string.h>

#define SPACE_BYTES 65536

static alignas(struct object) char spaces[2][SPACE_BYTES];
static char *space = spaces[0]; /* the one in use */
static size_t scanned, top;
static unsigned allocations;

static void start(void)
{
    log_space(spaces[0], SPACE_BYTES, "first half");
    log_space(spaces[1], SPACE_BYTES, "second half");
}

static void *take_memory(size_t size)
{
    require(top + size <= SPACE_BYTES, "the heap is full");
    top += size;
    return &space[top - size];
}

static struct object *allocate(enum kind kind, size_t length)
{
    allocations++;
    return initialize(take_memory(size_of(kind, length)), kind, length);
}

static struct object *copy(struct object *object)
{
    return evacuate(object, take_memory(object->size));
}

static struct object *survivor(struct object *object)
{
    return object->forward;
}

static void scan_copies(void)
{
    while (scanned < top) {
        struct object *object = (struct object *)&space[scanned];
        scanned += object->size;
        if (object->kind > RESOURCE || !strikes_holder("dropped-gray-object", object))
            scan_object(object);
    }
}

static void collect(void)
{
    static const struct tracer tracer = {copy, survivor, scan_copies};
    char *from_space = space;
    size_t used = top;
    space = spaces[space == spaces[0]];
    scanned = top = 0;
    begin_tracing(&tracer, 0);
    trace_roots();
    scan_object(root_set.immortal);
    finish_tracing();
    if (!log_empty_space(from_space))
        log_empty(from_space, SPACE_BYTES);
    memset(from_space, 0, used);
    log_collection_end();
    allocations = 0;
    completed_collections++;
}

static void work(void)
{
    if (allocations < ALLOCATIONS_PER_CYCLE)
        return;
    log_world_stop();
    collect();
    walk_heap();
    log_world_restart();
}

const struct collector cheney_collector = {
    .name = "cheney",
    .design = {.moves = GCT_MOVES_SURVIVORS},
    .start = start,
    .allocate = allocate,
    .work = work,
};
