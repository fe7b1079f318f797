/* A snapshot-at-the-beginning collector, after Yuasa. It keeps all that was reachable when marking
 * began, so it scans the roots only then, and objects are born black.
 *
 * The write barrier puts each overwritten value in a buffer, which the marker empties. A reference
 * that the program takes from a weak slot may not be in the snapshot, so it goes there too.
 *
 * One form marks in steps on the program's thread. The other marks on a second thread, which takes
 * turns with the program so that the seed alone decides what happens. */
#include "bugs.h"
#include "log.h"
#include "malloc_heap.h"
#include "mark_sweep.h"
#include "tracer.h"

#include <pthread.h>
#include <semaphore.h>

/* A turn of the marker thread costs two context switches, so it does several steps' work. */
#define STEPS_PER_TURN 6

static struct object *buffer[MAX_OBJECTS];
static size_t buffered;

static pthread_t marker;
static sem_t markers_turn, programs_turn;
static bool is_out_of_work, should_exit;

static struct object *allocate(enum kind kind, size_t length)
{
    return allocate_coloured(kind, length, true);
}

static bool may_be_missed(const struct object *value)
{
    return phase == MARKING && value && !is_marked(value);
}

static void add_to_buffer(struct object *value)
{
    require(buffered < MAX_OBJECTS, "the barrier's buffer is full");
    buffer[buffered++] = value;
}

static bool needs_barrier(const struct object *holder, const struct slot *slot,
                          const struct object *value)
{
    (void)holder, (void)value;
    return may_be_missed(slot->value);
}

static void barrier(struct object *holder, struct slot *slot, struct object *value)
{
    (void)holder, (void)value;
    add_to_buffer(slot->value);
}

static void read_weak(struct object *value)
{
    if (may_be_missed(value) && !strikes("missing-read-barrier", value))
        add_to_buffer(value);
}

static struct object *intern(unsigned number)
{
    struct object *string = find_string(number);
    read_weak(string);
    return string ? string : add_string(number, allocate(STRING, 0));
}

/* Returns whether marking has run out of work. */
static bool mark_some(size_t budget)
{
    while (buffered > 0)
        shade(buffer[--buffered]);
    return scan_some_gray(budget);
}

static void work_in_steps(void)
{
    if (phase == SWEEPING) {
        sweep_step();
    } else if (phase == MARKING || is_time_to_collect()) {
        log_step_begin();
        if (phase == IDLE)
            begin_marking();
        else if (mark_some(1))
            finish_marking();
        log_step_end();
    }
}

static void wait_for(sem_t *turn)
{
    while (sem_wait(turn) != 0)
        continue;
}

static void *run_marker(void *unused)
{
    for (wait_for(&markers_turn); !should_exit; wait_for(&markers_turn)) {
        is_out_of_work = mark_some(STEPS_PER_TURN);
        sem_post(&programs_turn);
    }
    return unused;
}

static void start_marker(void)
{
    require(sem_init(&markers_turn, 0, 0) == 0 && sem_init(&programs_turn, 0, 0) == 0 &&
                pthread_create(&marker, NULL, run_marker, NULL) == 0,
            "the marker cannot start");
}

static void stop_marker_and_destroy(void)
{
    should_exit = true;
    sem_post(&markers_turn);
    pthread_join(marker, NULL);
    free_all_cells();
}

static void work_concurrently(void)
{
    static unsigned steps;
    if (phase == SWEEPING) {
        sweep_step();
    } else if (is_time_to_collect()) {
        log_world_stop();
        begin_marking();
        is_out_of_work = false;
        log_world_restart();
    } else if (phase == MARKING && is_out_of_work) {
        log_world_stop();
        mark_some(SIZE_MAX);
        finish_marking();
        log_world_restart();
    } else if (phase == MARKING && ++steps % STEPS_PER_TURN == 0) {
        sem_post(&markers_turn);
        wait_for(&programs_turn);
    }
}

#define SNAPSHOT                                                                                   \
    .design = {.births = GCT_BORN_BLACK, .barriers = GCT_BARRIER_SNAPSHOT}, .has_work_list = true, \
    .allocate = allocate, .intern = intern, .needs_barrier = needs_barrier, .barrier = barrier,    \
    .read_weak = read_weak, .finish = finish_sweep, .is_dead = awaits_sweep

const struct collector snapshot_collector = {"snapshot", SNAPSHOT, .work = work_in_steps,
                                             .destroy = free_all_cells};
const struct collector concurrent_collector = {"concurrent", SNAPSHOT, .start = start_marker,
                                               .work = work_concurrently,
                                               .destroy = stop_marker_and_destroy};
