/* Reference counting. It counts the references from roots too, frees an object as soon as its count
 * falls to zero, and leaves cycles until the program exits. */
#include "bugs.h"
#include "log.h"
#include "malloc_heap.h"

#define STEPS_PER_WALK 100

/* The objects whose count has reached zero, and whose fields have not been released yet. */
static struct object *dying[MAX_OBJECTS];
static size_t dying_count;

static void decrement(struct object *object)
{
    if (!object)
        return;
    log_use(object);
    if (is_object(object) && --object->mark == 0)
        dying[dying_count++] = object;
}

static void reclaim(struct object *object)
{
    bool is_finalized_late = object->kind == RESOURCE && strikes("finalized-after-free", object);
    if (object->kind == RESOURCE && !is_finalized_late)
        log_finalizer(object);
    for (size_t i = 0; i < object->length; i++)
        decrement(fields_of(object)[i].value);
    free_cell(object);
    if (is_finalized_late)
        log_finalizer(object);
}

static void count(struct object *old_value, struct object *value)
{
    if (value && (value->mark == 0 || !strikes("uncounted-reference", value))) {
        log_use(value);
        value->mark++;
    }
    decrement(old_value);
    while (dying_count > 0)
        reclaim(dying[--dying_count]);
}

static void work(void)
{
    static unsigned steps;
    if (++steps % STEPS_PER_WALK == 0)
        walk_heap();
}

const struct collector counting_collector = {
    .name = "counting",
    .design = {.frees_without_tracing = true},
    .allocate = allocate_cell,
    .count = count,
    .work = work,
    .finish = walk_heap,
    .destroy = free_all_cells,
};
