/* An incremental-update collector, which marks in steps on the program's own thread.
 *
 * Objects are born white. The barrier sees to it that no black object points to a white one, in one
 * of two ways: Dijkstra's marks the new value, and Steele's has the holder scanned again. The roots
 * have no barrier, so the last step scans them once more. */
#include "log.h"
#include "malloc_heap.h"
#include "mark_sweep.h"
#include "mutator.h"
#include "tracer.h"

#define STEPS_PER_ABORT 150

static struct object *allocate(enum kind kind, size_t length)
{
    return allocate_coloured(kind, length, false);
}

static struct object *intern(unsigned number)
{
    struct object *string = find_string(number);
    return string ? string : add_string(number, allocate(STRING, 0));
}

static bool needs_barrier(const struct object *holder, const struct slot *slot,
                          const struct object *value)
{
    (void)slot;
    return phase == MARKING && value && is_marked(holder) && !holder->is_gray && !is_marked(value);
}

static void dijkstra_barrier(struct object *holder, struct slot *slot, struct object *value)
{
    (void)holder, (void)slot;
    shade(value);
}

static void steele_barrier(struct object *holder, struct slot *slot, struct object *value)
{
    (void)slot, (void)value;
    push_gray(holder);
}

static void mark_step(void)
{
    if (random_below(STEPS_PER_ABORT) == 0) {
        abort_marking();
        /* Unlike the other objects, this one will not be marked afresh. */
        root_set.immortal->is_gray = false;
    } else if (scan_some_gray(1)) {
        trace_roots();
        finish_marking();
    }
}

static void work(void)
{
    if (phase == SWEEPING) {
        sweep_step();
    } else if (phase == MARKING || is_time_to_collect()) {
        log_step_begin();
        if (phase == MARKING)
            mark_step();
        else
            begin_marking();
        log_step_end();
    }
}

#define INCREMENTAL                                                                                \
    .design = {.births = GCT_BORN_WHITE, .barriers = GCT_BARRIER_INCREMENTAL_UPDATE},              \
    .has_work_list = true, .allocate = allocate, .intern = intern, .needs_barrier = needs_barrier, \
    .work = work, .finish = finish_sweep, .is_dead = awaits_sweep, .destroy = free_all_cells

const struct collector dijkstra_collector = {"dijkstra", INCREMENTAL, .barrier = dijkstra_barrier};
const struct collector steele_collector = {"steele", INCREMENTAL, .barrier = steele_barrier};
