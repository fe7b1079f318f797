/* Records the workloads of workload.h, and checks that a trace holds their events. */
#include "workload.h"

#include "container/layout.h"

#include <gctrail/record.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECOND_WORKER 3

const struct workload closed_workload = {"closed", 3, 24, 0, false};
const struct workload killed_workload = {"killed", 3, 24, 0, true};
const struct workload limited_workload = {"limited", 20, 600, 128 << 10, false};
const struct workload limited_killed_workload = {"limited-killed", 20, 600, 128 << 10, true};

static const struct gct_event_spec declared[] = {
    {.name = "probe", .fields = "a:addr v:vtable u:u64 i:i64 b:flag f:f64 t:text l:list"},
    {.variant_of = GCT_EV_world_stopping, .fields = "generation:i64 timestamp:i64"},
};

struct step {
    unsigned kind;
    const char *name;
    size_t count;
    gct_value values[GCT_MAX_FIELDS];
};

#define STEP(kind, name, ...) \
    ((struct step){           \
        kind, name, sizeof((gct_value[]){__VA_ARGS__}) / sizeof(gct_value), {__VA_ARGS__}})
#define BUILT_IN(name, ...) STEP(GCT_EV_##name, #name, __VA_ARGS__)

static gct_value noise(uint64_t index)
{
    uint64_t mixed = (index + 1) * 0x9e3779b97f4a7c15;
    return gct_u64((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9);
}

/* The per-object events are the same in every round, so blocks are large and yet the file
 * compresses well. */
static struct step step_at(uint64_t turn, uint64_t index)
{
    static const uint64_t items[] = {UINT64_MAX, 0, 0x401000, 1ULL << 63};
    static const struct gct_u64_list lists[] = {{items, 4}, {items, 0}};
    static const char *const names[] = {"Node", "Größe<T>", ""};
    gct_value vtable = gct_u64(0x1000 + 8 * (index % 5));
    uint64_t seed = 2 * index + turn % 2;
    switch (index) {
    case 0:
        return BUILT_IN(collection_begin, gct_u64(turn), gct_u64(turn % 2));
    case 1:
        return BUILT_IN(type_name, gct_u64(0x1000 + 8 * turn), gct_text(names[turn % 3]));
    case 2:
        return BUILT_IN(cpu_sample, gct_list(&lists[turn % 2]), gct_list(&lists[0]));
    case 9:
        return STEP(GCT_USER_EVENT(0), "probe", noise(turn), vtable, gct_u64(UINT64_MAX - turn),
                    gct_i64(INT64_MIN), gct_flag(1), gct_f64(-0.5), gct_text("a\tb\n"),
                    gct_list(&lists[0]));
    case 13:
        return STEP(GCT_USER_EVENT(1), "world_stopping", gct_i64(-1), gct_u64(turn * 1000));
    default:
        break;
    }
    if (index % 3 == 0)
        return BUILT_IN(alloc, gct_u64(0x7f0000000000 + 32 * index), vtable, gct_u64(32));
    if (index % 3 == 1)
        return BUILT_IN(copy, noise(seed), noise(~seed), vtable, gct_u64(16 + index % 7 * 8));
    return BUILT_IN(wbarrier, gct_u64(0x7f0000100000 - 8 * index * index),
                    index % 2 ? noise(seed) : gct_u64(0), vtable);
}

/* Per-object events take the inline path, where many share one context record. */
static void emit(const struct step *step)
{
    if (step->kind == GCT_EV_alloc || step->kind == GCT_EV_copy || step->kind == GCT_EV_wbarrier)
        gct_emit_plain(step->kind, GCT_LEVEL_OBJECTS, step->values, step->count);
    else
        gct_emit(step->kind, step->values, step->count);
}

struct player {
    const struct workload *workload;
    pthread_barrier_t *barrier;
    unsigned side;
};

static void *play(void *argument)
{
    const struct player *player = argument;
    const struct workload *workload = player->workload;
    gct_set_worker(player->side ? SECOND_WORKER : 0);
    for (unsigned turn = 0; turn < 2 * workload->rounds; turn++) {
        for (unsigned i = 0; turn % 2 == player->side && i < workload->turn_events; i++) {
            struct step step = step_at(turn, i);
            emit(&step);
        }
        if (player->side && workload->killed && turn == 2 * workload->rounds - 1)
            raise(SIGKILL);
        if (player->side && turn % 2)
            gct_flush();
        pthread_barrier_wait(player->barrier);
    }
    return NULL;
}

static void run_child(const struct workload *workload, const char *path)
{
    /* It names no runtime, so that the trace has no readings of the resident size. */
    gct_start(&(struct gct_config){.output = path,
                                   .level = GCT_LEVEL_OBJECTS,
                                   .limit = workload->limit,
                                   .events = declared,
                                   .event_count = G_N_ELEMENTS(declared)});
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t second;
    struct player players[] = {{workload, &barrier, 0}, {workload, &barrier, 1}};
    pthread_create(&second, NULL, play, &players[1]);
    play(&players[0]);
    pthread_join(second, NULL);
    gct_stop();
    _exit(0);
}

static bool last_round_is_undrained(const struct workload *workload, const char *path)
{
    g_autoptr(GByteArray) file = load_file(path);
    g_autoptr(outcome_t) outcome = read_path(path);
    return EVENT_AT(outcome, outcome->events->len - 2 * workload->turn_events)->entry >=
           ((const struct gct_preamble *)file->data)->entries;
}

void record_workload(const struct workload *workload, const char *path)
{
    /* Retry if the drain emptied the rings before the kill, as it may on a busy machine. */
    do {
        remove(path);
        pid_t child = fork();
        if (child == 0)
            run_child(workload, path);
        int status = 0;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, workload->killed ? SIGKILL : 0);
    } while (workload->killed && !last_round_is_undrained(workload, path));
}

static void assert_is_step(gct_reader *reader, const struct gct_event *event, uint64_t turn,
                           uint64_t index)
{
    struct step step = step_at(turn, index);
    const struct gct_event_type *type = gct_reader_event_type(reader, event->kind);
    assert_string_equal(type->name, step.name);
    assert_int_equal(event->present, (1U << step.count) - 1);
    assert_int_equal(event->worker, turn % 2 ? SECOND_WORKER : 0);
    assert_int_equal(event->flags, 0);
    for (size_t i = 0; i < step.count; i++)
        assert_int_equal(digest_value(type->fields[i].type, event->as.values[i]),
                         digest_value(type->fields[i].type, step.values[i]));
}

void assert_is_workload(const struct workload *workload, gct_reader *reader)
{
    const struct gct_trace_info *info = gct_reader_info(reader);
    assert_int_equal(info->ending, workload->killed ? GCT_ENDING_KILLED : GCT_ENDING_CLOSED);
    assert_int_equal(info->first_entry > 0, workload->limit > 0);
    g_autoptr(outcome_t) all = read_rest(reader);
    assert_undamaged(all);

    /* Count back from the end, since a size limit removes the beginning. */
    uint64_t total = 2ULL * workload->rounds * workload->turn_events;
    uint64_t step = total;
    for (guint i = 0; i < all->events->len; i++)
        step -= EVENT_AT(all, i)->entry >= info->first_entry &&
                EVENT_AT(all, i)->kind != GCT_EV_recorder_wait;
    assert_in_range(step, 0, info->first_entry);
    uint64_t names_left = (step + workload->turn_events - 2) / workload->turn_events;

    gct_reader_rewind(reader, NULL);
    struct events events = {.reader = reader};
    for (uint64_t turn = 0; turn < names_left; turn++)
        assert_is_step(reader, next_event(&events), turn, 1);
    uint64_t entry = info->first_entry;
    for (const struct gct_event *event; (event = next_event(&events)); entry++) {
        assert_int_equal(event->entry, entry);
        if (event->kind == GCT_EV_recorder_wait)
            continue;
        assert_is_step(reader, event, step / workload->turn_events, step % workload->turn_events);
        step++;
    }
    assert_int_equal(step, total);
}
