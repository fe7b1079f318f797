/* The cycle of a collector that marks and sweeps while the program runs. */
#include "mark_sweep.h"

#include "bugs.h"
#include "log.h"
#include "malloc_heap.h"
#include "mutator.h"
#include "tracer.h"

#define CELLS_PER_SWEEP_STEP 4

enum phase phase;
static uint16_t cycle;
static unsigned allocations;
static size_t swept_cells;
/* The table keeps no string alive. An entry stays until the sweep frees its string. */
static struct object *strings[STRINGS];

bool is_marked(const struct object *object)
{
    return object->mark == cycle || object->kind == IMMORTAL;
}

bool awaits_sweep(const struct object *object)
{
    return phase == SWEEPING && !is_marked(object);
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
    return is_marked(object) ? object : NULL;
}

void shade(struct object *object)
{
    if (!is_marked(object))
        mark(object);
}

struct object *allocate_coloured(enum kind kind, size_t length, bool is_black)
{
    struct object *object = allocate_cell(kind, length);
    allocations++;
    if (phase == MARKING && strikes("wrong-birth-colour", object))
        is_black = !is_black;
    /* The sweep must pass over what is born while it is under way. */
    if (phase == SWEEPING || (phase == MARKING && is_black))
        object->mark = cycle;
    return object;
}

struct object *find_string(unsigned number)
{
    struct object *string = strings[number];
    if (string && awaits_sweep(string) && !strikes("not-resurrected", string)) {
        log_resurrect(string);
        string->mark = cycle;
    }
    return string;
}

struct object *add_string(unsigned number, struct object *string)
{
    return strings[number] = string;
}

bool is_time_to_collect(void)
{
    return phase == IDLE && allocations >= ALLOCATIONS_PER_CYCLE;
}

void begin_marking(void)
{
    static const struct tracer tracer = {mark, survivor, scan_all_gray};
    cycle++;
    phase = MARKING;
    begin_tracing(&tracer, 0);
    trace_roots();
    scan_object(root_set.immortal);
}

void abort_marking(void)
{
    log_collection_abort();
    phase = IDLE;
    allocations = ALLOCATIONS_PER_CYCLE / 2;
}

void finish_marking(void)
{
    finish_tracing();
    phase = SWEEPING;
    swept_cells = 0;
    if (habits.ends_before_sweep)
        log_collection_end();
    if (habits.walks_before_sweep)
        walk_heap();
}

static void sweep_cell(struct object *object)
{
    if (!is_object(object) || (is_marked(object) && !strikes("swept-live-object", object)))
        return;
    for (size_t i = 0; i < STRINGS; i++) {
        if (strings[i] == object)
            strings[i] = NULL;
    }
    free_cell(object);
}

void sweep_step(void)
{
    log_step_begin();
    for (size_t i = 0; i < CELLS_PER_SWEEP_STEP && swept_cells < cell_count; i++)
        sweep_cell(cells[swept_cells++]);
    if (swept_cells == cell_count) {
        phase = IDLE;
        allocations = 0;
        completed_collections++;
        if (!habits.ends_before_sweep)
            log_collection_end();
        walk_heap();
    }
    log_step_end();
}

void finish_sweep(void)
{
    while (phase == SWEEPING)
        sweep_step();
}
