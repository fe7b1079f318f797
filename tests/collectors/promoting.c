/* A generational collector that never moves an object, and promotes those that have survived two
 * collections.
 *
 * The remembered set holds the old objects that point to young ones. The barrier is not its only
 * source: a young object may still be young after a collection, so its holder has to stay in the
 * set, or to join it if the holder itself has just been promoted. */
#include "bugs.h"
#include "log.h"
#include "malloc_heap.h"
#include "tracer.h"

#define OLD_AGE 2
#define COLLECTIONS_PER_MAJOR 5

static struct object *remembered[MAX_OBJECTS];
static size_t remembered_count;
static uint16_t cycle; /* an object is marked if its `mark` is this */
static bool is_major;
static unsigned allocations;

static struct object *allocate(enum kind kind, size_t length)
{
    allocations++;
    return allocate_cell(kind, length);
}

static bool is_old(const struct object *object)
{
    return object->age >= OLD_AGE || object->kind == IMMORTAL;
}

static void remember(struct object *holder)
{
    holder->is_remembered = true;
    remembered[remembered_count++] = holder;
}

static bool needs_barrier(const struct object *holder, const struct slot *slot,
                          const struct object *value)
{
    (void)slot;
    return value && is_old(holder) && !is_old(value) && !holder->is_remembered;
}

static void barrier(struct object *holder, struct slot *slot, struct object *value)
{
    (void)slot, (void)value;
    remember(holder);
}

static struct object *mark(struct object *object)
{
    log_mark(object);
    object->mark = cycle;
    push_gray(object);
    return object;
}

static struct object *survivor(struct object *object)
{
    return object->mark == cycle || (is_old(object) && !is_major) ? object : NULL;
}

/* The newly promoted objects join the remembered set, until `prune_remembered_set` has seen them.
 */
static void sweep(void)
{
    for (size_t i = 0; i < cell_count; i++) {
        struct object *object = cells[i];
        if (!is_object(object))
            continue;
        if (!survivor(object) || strikes("swept-live-object", object)) {
            free_cell(object);
        } else if (!is_old(object) && ++object->age == OLD_AGE) {
            log_promote(object);
            remember(object);
        }
    }
}

static const struct slot *find_young_field(struct object *holder)
{
    const struct slot *fields = fields_of(holder);
    for (const struct slot *field = fields; field < fields + holder->length; field++) {
        if (field->value && !is_old(field->value))
            return field;
    }
    return NULL;
}

static void prune_remembered_set(void)
{
    size_t count = remembered_count;
    remembered_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct object *holder = remembered[i];
        const struct slot *field = is_object(holder) ? find_young_field(holder) : NULL;
        holder->is_remembered = false;
        if (field && !strikes_slot("forgotten-survivor", holder, field, field->value))
            remember(holder);
    }
}

static void collect(void)
{
    static const struct tracer tracer = {mark, survivor, scan_all_gray};
    is_major = ++cycle % COLLECTIONS_PER_MAJOR == 0;
    begin_tracing(&tracer, is_major);
    trace_roots();
    if (is_major)
        scan_object(root_set.immortal);
    for (size_t i = 0; !is_major && i < remembered_count; i++)
        scan_object(remembered[i]);
    finish_tracing();
    sweep();
    log_collection_end();
    allocations = 0;
    completed_collections++;
    prune_remembered_set();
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

const struct collector promoting_collector = {
    .name = "promoting",
    .design = {.ageing = GCT_AGE_BY_PROMOTION, .barriers = GCT_BARRIER_GENERATIONAL},
    .has_work_list = true,
    .allocate = allocate,
    .needs_barrier = needs_barrier,
    .barrier = barrier,
    .work = work,
    .destroy = free_all_cells,
};
