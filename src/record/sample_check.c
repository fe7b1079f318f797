/* gct_check_samples. A check gathers the samples that the collection can have affected into one
 * list, and goes through that list once for each step: it locates them, thins them if there are too
 * many, logs the changes, and sorts them back into the table.
 *
 * Below the level `sampled` it only locates them. The changes are then logged by the first check
 * after the level has risen again. */
#include "record/emit.h"
#include "record/follow.h"
#include "record/sample_history.h"
#include "record/thinning.h"

#include <string.h>

struct check {
    struct gct_sample_pool *pool;
    struct gct_recorder *recorder;
    bool is_full;
    struct gct_sample_list visited;
    struct gct_check_state state;
};

static bool is_live(const struct gct_sample_slot *slot)
{
    return slot->handle != 0;
}

static void release(struct gct_sample_pool *pool, struct gct_sample_slot *slot)
{
    if (is_live(slot) && pool->follower.release)
        pool->follower.release(slot->handle);
    slot->handle = 0;
}

/* Lets go of a sample without logging it. */
static void discard(struct gct_sample_pool *pool, struct gct_sample_slot *slot)
{
    bool is_new = slot->state.number == 0;
    release(pool, slot);
    gct_pool_free(pool, slot);
    if (is_new)
        atomic_fetch_sub(&pool->new_count, 1);
}

static void discard_all(struct gct_sample_pool *pool, struct gct_sample_list *list)
{
    for (struct gct_sample_slot *slot; (slot = gct_samples_pop(pool, list));)
        discard(pool, slot);
}

/* Empties the table if it belongs to an earlier recording, or to the parent process. */
static void adopt_table(struct gct_sample_pool *pool, struct gct_recorder *recorder)
{
    struct gct_sample_table *table = &pool->table;
    uint32_t recording = gct_recording_number(pool, &recorder->session.following);
    if (table->recording == recording)
        return;
    discard_all(pool, &table->old);
    discard_all(pool, &table->young);
    gct_history_free(table->history);
    *table = (struct gct_sample_table){.recording = recording,
                                       .capacity = gct_sample_capacity(&recorder->settings)};
    if (recorder->settings.limit != 0)
        table->history = gct_history_new(table->capacity);
    atomic_store(&recorder->session.following.history, table->history);
}

static void visit_old_samples(struct check *check)
{
    struct gct_sample_table *table = &check->pool->table;
    gct_samples_move(check->pool, &table->old, &check->visited);
    gct_samples_move(check->pool, &check->visited, &table->old);
    table->old_bytes = (struct gct_live_bytes){0};
}

static void gather(struct check *check)
{
    struct gct_sample_pool *pool = check->pool;
    gct_samples_move(pool, &check->visited, &pool->table.young);
    if (check->is_full)
        visit_old_samples(check);
    struct gct_sample_list intake = gct_pool_take_intake(pool);
    for (struct gct_sample_slot *slot; (slot = gct_samples_pop(pool, &intake));) {
        if (slot->recording == pool->table.recording) {
            gct_samples_append(pool, &check->visited, slot);
            pool->table.live_count++;
        } else {
            discard(pool, slot);
        }
    }
}

/* Call this after gather, so that the clock is beyond the birth of every sample. */
static void read_clock(struct check *check)
{
    struct gct_following *following = &check->recorder->session.following;
    check->state = (struct gct_check_state){.index = check->pool->table.checks + 1,
                                            .clock = atomic_load(&following->clock),
                                            .clock_ns = atomic_load(&following->clock_ns)};
    if (check->is_full)
        check->state.proven = atomic_exchange(&following->is_marking, false)
                                  ? atomic_load(&following->marking_clock)
                                  : check->state.clock;
}

static void stop_following(struct gct_sample_pool *pool, struct gct_sample_slot *slot)
{
    release(pool, slot);
    slot->has_changed = true;
    pool->table.live_count--;
}

static void locate(const struct check *check, struct gct_sample_slot *slot)
{
    const struct gct_sample_follower *follower = &check->pool->follower;
    int generation = 0;
    slot->address = follower->locate(slot->handle, &generation);
    if (!slot->address) {
        slot->state.died = check->state.index;
        if (generation == GCT_PROMOTED_FOR_FINALIZER && slot->state.generation == 0)
            slot->state.generation = 1;
        stop_following(check->pool, slot);
        return;
    }
    if (!follower->watch)
        slot->handle = (uintptr_t)slot->address;
    slot->has_changed |= generation != slot->state.generation;
    slot->state.generation = generation;
    slot->is_proven |= slot->state.born < check->state.proven;
}

static void thin(struct check *check)
{
    struct gct_sample_pool *pool = check->pool;
    visit_old_samples(check);
    struct gct_thinning thinning = gct_thinning_begin(pool->table.capacity);
    do {
        GCT_FOR_EACH_SAMPLE (slot, pool, check->visited)
            if (is_live(slot))
                gct_thinning_count(&thinning, slot->state.weight);
    } while (gct_thinning_refine(&thinning));

    GCT_FOR_EACH_SAMPLE (slot, pool, check->visited) {
        if (!is_live(slot))
            continue;
        uint64_t weight = gct_thinning_apply(&thinning, slot->state.weight);
        slot->has_changed |= weight != slot->state.weight;
        slot->state.weight = weight;
        if (weight == 0)
            stop_following(pool, slot);
    }
}

/* Numbers the new samples, counts the changes, and passes them on to the history if there is one.
 * Returns how many samples were new. */
static uint32_t commit_changes(struct check *check)
{
    struct gct_sample_table *table = &check->pool->table;
    uint64_t numbers_before = table->numbers;
    GCT_FOR_EACH_SAMPLE (slot, check->pool, check->visited) {
        if (!slot->has_changed)
            continue;
        check->state.changes++;
        bool is_new = slot->state.number == 0;
        if (is_new)
            slot->state.number = ++table->numbers;
        if (table->history && (!is_new || is_live(slot)))
            gct_history_add_change(check->recorder, &slot->state);
    }
    if (table->history)
        gct_history_add_check(check->recorder, &check->state);
    table->checks++;
    return (uint32_t)(table->numbers - numbers_before);
}

static void log_changes(struct check *check)
{
    gct_value values[GCT_MAX_FIELDS];
    GCT_FOR_EACH_SAMPLE (slot, check->pool, check->visited) {
        if (!slot->has_changed)
            continue;
        slot->has_changed = false;
        memcpy(values, &slot->state, sizeof slot->state);
        gct_emit_surely(check->recorder, GCT_EV_followed_sample, values);
    }
    memcpy(values, &check->state, sizeof check->state);
    gct_emit_surely(check->recorder, GCT_EV_sample_check, values);
}

static void log_addresses(const struct check *check)
{
    gct_value values[2];
    GCT_FOR_EACH_SAMPLE (slot, check->pool, check->visited) {
        if (!is_live(slot))
            continue;
        values[0] = gct_u64(slot->state.number);
        values[1] = gct_addr(slot->address);
        gct_emit(GCT_EV_snapshot_sample, values, 2);
    }
    /* An address that stayed on the stack could keep its object alive. */
    explicit_bzero(values, sizeof values);
}

static void sort_back(struct check *check)
{
    struct gct_sample_pool *pool = check->pool;
    struct gct_sample_table *table = &pool->table;
    struct gct_live_bytes young_bytes = {0};
    for (struct gct_sample_slot *slot; (slot = gct_samples_pop(pool, &check->visited));) {
        if (!is_live(slot) && !slot->has_changed) {
            gct_pool_free(pool, slot);
            continue;
        }
        bool is_old = slot->state.generation != 0 && !slot->has_changed;
        gct_samples_append(pool, is_old ? &table->old : &table->young, slot);
        struct gct_live_bytes *bytes = is_old ? &table->old_bytes : &young_bytes;
        uint64_t weight = is_live(slot) ? slot->state.weight : 0;
        bytes->all += weight;
        bytes->unproven += slot->is_proven ? 0 : weight;
    }
    struct gct_following *following = &check->recorder->session.following;
    atomic_store(&following->live_bytes, table->old_bytes.all + young_bytes.all);
    atomic_store(&following->unproven_bytes, table->old_bytes.unproven + young_bytes.unproven);
    atomic_store(&following->is_checked, true);
}

static void run_check(struct check *check)
{
    struct gct_sample_pool *pool = check->pool;
    struct gct_session *session = &check->recorder->session;
    adopt_table(pool, check->recorder);
    gather(check);
    read_clock(check);
    GCT_FOR_EACH_SAMPLE (slot, pool, check->visited)
        if (is_live(slot) && (check->is_full || slot->state.generation == 0))
            locate(check, slot);

    uint32_t no_longer_new = 0;
    if (gct_wants(GCT_LEVEL_SAMPLED)) {
        while (pool->table.live_count > pool->table.capacity)
            thin(check);
        no_longer_new = commit_changes(check);
        log_changes(check);
        if (check->is_full && atomic_load(&session->snapshot_is_open))
            log_addresses(check);
    }
    sort_back(check);
    /* Only now are the slots free that further new samples may need. */
    atomic_fetch_sub(&pool->new_count, no_longer_new);
}

void gct_check_samples(bool full)
{
    struct gct_recorder *recorder = gct_recorder_at_level(GCT_LEVEL_GC);
    struct gct_sample_pool *pool = atomic_load(&gct_sample_pool);
    if (!pool)
        return;
    atomic_store(&pool->is_being_checked, true);
    if (recorder) {
        run_check(&(struct check){.pool = pool, .recorder = recorder, .is_full = full});
    } else {
        struct gct_sample_list intake = gct_pool_take_intake(pool);
        discard_all(pool, &intake);
        discard_all(pool, &pool->table.young);
        discard_all(pool, &pool->table.old);
    }
    atomic_store(&pool->is_being_checked, false);
}
