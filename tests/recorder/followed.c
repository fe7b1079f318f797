/* A plain reader of the events of followed samples. */
#include "recorder/followed.h"

#include <math.h>

struct replay {
    struct followed followed;
    GHashTable *places; /* from a sample's number to one more than its index in `samples` */
    GArray *changes;    /* since the last check */
    bool has_start;
    uint64_t index;
};

static void store(struct replay *replay, followed_sample sample)
{
    GArray *samples = replay->followed.samples;
    size_t place = (size_t)g_hash_table_lookup(replay->places, GSIZE_TO_POINTER(sample.sample));
    if (place == 0) {
        g_array_append_val(samples, sample);
        g_hash_table_insert(replay->places, GSIZE_TO_POINTER(sample.sample),
                            GSIZE_TO_POINTER(samples->len));
        return;
    }
    followed_sample *known = &SAMPLE_AT(replay->followed, place - 1);
    assert_true(known->died == 0 && known->weight != 0 && known->born == sample.born);
    assert_true(sample.died != 0 || sample.weight != known->weight ||
                sample.generation != known->generation);
    *known = sample;
}

static void apply_check(struct replay *replay, sample_check check)
{
    if (replay->has_start && check.index > replay->index) {
        assert_int_equal(check.index, ++replay->index);
        assert_int_equal(check.changes, replay->changes->len);
        for (size_t i = 0; i < replay->changes->len; i++) {
            followed_sample sample = g_array_index(replay->changes, followed_sample, i);
            assert_true(sample.born < check.clock);
            assert_true(sample.died == 0 || sample.died == check.index);
            store(replay, sample);
        }
        g_array_append_val(replay->followed.checks, check);
    }
    g_array_set_size(replay->changes, 0);
}

static void apply(struct replay *replay, const struct gct_event *event)
{
    if (event->kind == GCT_EV_followed_sample)
        g_array_append_val(replay->changes, event->as.followed_sample);
    if (event->kind == GCT_EV_sample_check)
        apply_check(replay, event->as.sample_check);
}

/* The events of a restatement have no thread. A kill may cut the last one short. */
static void read_restatement(struct replay *replay, struct events *events, struct gct_event table)
{
    uint64_t checks = table.as.sample_table.checks;
    for (uint64_t i = 0; i < checks + table.as.sample_table.samples; i++) {
        const struct gct_event *event = next_event(events);
        if (!event || event->thread != 0 ||
            event->kind != (i < checks ? GCT_EV_sample_check : GCT_EV_followed_sample)) {
            assert_true(replay->has_start);
            assert_int_not_equal(gct_reader_info(events->reader)->ending, GCT_ENDING_CLOSED);
            if (event)
                apply(replay, event);
            return;
        }
        assert_int_equal(event->entry, table.entry + 1 + i);
        if (!replay->has_start && i < checks)
            g_array_append_val(replay->followed.checks, event->as.sample_check);
        else if (!replay->has_start)
            store(replay, event->as.followed_sample);
    }
    if (replay->has_start)
        return;
    replay->has_start = replay->followed.is_restated = true;
    replay->index = table.as.sample_table.index;
    replay->followed.restated_checks = checks;
    replay->followed.restated_samples = table.as.sample_table.samples;
    assert_int_equal(CHECK_AT(replay->followed, checks - 1).index, replay->index);
}

struct followed read_followed(const char *path)
{
    struct events events = {.reader = open_trace(path)};
    assert_int_equal(gct_reader_damage_count(events.reader), 0);
    struct replay replay = {
        .followed = {.checks = g_array_new(FALSE, FALSE, sizeof(sample_check)),
                     .samples = g_array_new(FALSE, FALSE, sizeof(followed_sample))},
        .places = g_hash_table_new(NULL, NULL),
        .changes = g_array_new(FALSE, FALSE, sizeof(followed_sample)),
        .has_start = gct_reader_info(events.reader)->first_entry == 0};
    for (const struct gct_event *event; (event = next_event(&events));) {
        if (event->kind == GCT_EV_sample_table)
            read_restatement(&replay, &events, *event);
        else
            apply(&replay, event);
    }
    assert_true(replay.has_start);
    gct_reader_close(events.reader);
    g_hash_table_unref(replay.places);
    g_array_unref(replay.changes);
    return replay.followed;
}

void free_followed(struct followed *followed)
{
    g_array_unref(followed->checks);
    g_array_unref(followed->samples);
}

void assert_live_bytes(const struct followed *followed, sample_check check, uint64_t vtable,
                       uint64_t bytes)
{
    double estimate = 0;
    double heaviest = 0;
    for (size_t i = 0; i < followed->samples->len; i++) {
        followed_sample sample = SAMPLE_AT(*followed, i);
        heaviest = MAX(heaviest, (double)sample.weight);
        if (sample.vtable == vtable && sample.born < check.proven &&
            (sample.died == 0 || sample.died > check.index))
            estimate += (double)sample.weight;
    }
    /* No threshold was above the heaviest weight, which therefore bounds the variance. The term
     * with it allows for the long tail of a sum of few samples. */
    double excess = heaviest - (double)WEIGHT;
    double allowed = excess == 0 ? 0 : 5 * sqrt((double)bytes * excess) + 4 * heaviest;
    if (fabs(estimate - (double)bytes) > allowed)
        fail_msg("check %" G_GUINT64_FORMAT ": %.0f bytes, but expected %.0f within %.0f",
                 check.index, estimate, (double)bytes, allowed);
}
