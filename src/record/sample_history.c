/* The journal, the drain's copy of the samples, and the events that restate it. */
#include "record/sample_history.h"

#include "record/thinning.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A restatement may take an eighth of the history. Half of its samples are live, and half are dead.
 * A sample usually takes less than half of these bytes, and hardly more if its fields are random.
 */
#define SHARE_OF_HISTORY 8U
#define BYTES_PER_SAMPLE 40U
#define MAX_CAPACITY 4096U

#define KEPT_FULL_CHECKS 16U

/* The last checks may belong to the program's teardown, so a few are kept however close they lie.
 */
#define KEPT_LATEST_CHECKS 3U

/* A check in the journal is followed by as many samples as its `changes` says. */
union journal_record {
    struct gct_check_state check;
    struct gct_sample_state sample;
};
#define JOURNAL_RECORDS (1 + 2 * MAX_CAPACITY)

struct gct_sample_history {
    size_t capacity;

    /* These count records. Those from `applied` up to `published` are the drain's to read. */
    _Atomic uint64_t applied;
    _Atomic uint64_t published;
    uint64_t unpublished_changes;
    union journal_record journal[JOURNAL_RECORDS];

    /* Only the drain uses the rest. All checks but the last are full ones. */
    size_t check_count;
    struct gct_check_state checks[KEPT_FULL_CHECKS + 1];
    size_t restated_events;
    /* The samples are sorted by number. Between checks there are at most twice `capacity`. */
    size_t sample_count;
    struct gct_sample_state samples[3 * MAX_CAPACITY];
};

size_t gct_sample_capacity(const struct gct_settings *settings)
{
    if (settings->limit == 0)
        return GCT_MAX_TABLE_SAMPLES;
    struct gct_segments segments = {0};
    gct_segments_init(&segments, settings->limit, settings->heap != GCT_HEAP_OFF);
    uint64_t history_bytes = segments.bytes_each * segments.allowed[GCT_SEGMENT_HISTORY];
    uint64_t capacity = history_bytes / SHARE_OF_HISTORY / BYTES_PER_SAMPLE / 2;
    return capacity < MAX_CAPACITY ? (size_t)capacity : MAX_CAPACITY;
}

struct gct_sample_history *gct_history_new(size_t capacity)
{
    assert(capacity <= MAX_CAPACITY);
    int saved = errno;
    struct gct_sample_history *history = gct_map_memory(sizeof *history, true);
    if (history)
        history->capacity = capacity;
    errno = saved;
    return history;
}

void gct_history_free(struct gct_sample_history *history)
{
    if (history)
        munmap(history, sizeof *history);
}

/* Returns the journal's record at `position` once it is free, or NULL if the recording has ended.
 * In a forked child the first check comes before the drain exists, but finds the journal empty. */
static union journal_record *await_record(struct gct_recorder *recorder, uint64_t position)
{
    struct gct_session *session = &recorder->session;
    struct gct_sample_history *history = atomic_load(&session->following.history);
    for (;;) {
        uint32_t seen = atomic_load(&session->progress);
        if (position - atomic_load(&history->applied) < JOURNAL_RECORDS)
            return &history->journal[position % JOURNAL_RECORDS];
        if (!gct_is_recording(recorder))
            return NULL;
        gct_request_and_wake(session, &session->transfer_wanted);
        gct_await_progress(session, seen);
    }
}

void gct_history_add_change(struct gct_recorder *recorder, const struct gct_sample_state *sample)
{
    struct gct_sample_history *history = atomic_load(&recorder->session.following.history);
    union journal_record *record =
        await_record(recorder, atomic_load(&history->published) + ++history->unpublished_changes);
    if (record)
        record->sample = *sample;
}

void gct_history_add_check(struct gct_recorder *recorder, const struct gct_check_state *check)
{
    struct gct_session *session = &recorder->session;
    struct gct_sample_history *history = atomic_load(&session->following.history);
    uint64_t position = atomic_load(&history->published);
    union journal_record *record = await_record(recorder, position);
    if (!record)
        return;
    record->check = *check;
    record->check.changes = history->unpublished_changes;
    position += 1 + history->unpublished_changes;
    history->unpublished_changes = 0;
    atomic_store(&history->published, position);
    if (position - atomic_load(&history->applied) > JOURNAL_RECORDS / 2)
        gct_request_unless_pending(session, &session->transfer_wanted);
}

static int compare_numbers(const void *a, const void *b)
{
    uint64_t first = ((const struct gct_sample_state *)a)->number;
    uint64_t second = ((const struct gct_sample_state *)b)->number;
    return (first > second) - (first < second);
}

static void apply_change(struct gct_sample_history *history, const struct gct_sample_state *sample)
{
    struct gct_sample_state *known =
        bsearch(sample, history->samples, history->sample_count, sizeof *sample, compare_numbers);
    if (known)
        *known = *sample;
    else if (history->sample_count < 3 * history->capacity)
        history->samples[history->sample_count++] = *sample;
}

/* Removes the check whose neighbours are closest together on the clock. */
static void forget_a_check(struct gct_sample_history *history)
{
    struct gct_check_state *checks = history->checks;
    size_t chosen = 0;
    uint64_t least_gap = checks[1].proven;
    for (size_t i = 1; i < history->check_count - KEPT_LATEST_CHECKS; i++) {
        uint64_t gap = checks[i + 1].proven - checks[i - 1].proven;
        if (gap < least_gap) {
            least_gap = gap;
            chosen = i;
        }
    }
    history->check_count--;
    memmove(&checks[chosen], &checks[chosen + 1], (history->check_count - chosen) * sizeof *checks);
}

static void apply_check(struct gct_sample_history *history, struct gct_check_state check)
{
    if (history->check_count > 0 && history->checks[history->check_count - 1].proven == 0)
        history->check_count--;
    check.changes = 0;
    history->checks[history->check_count++] = check;
    if (check.proven != 0 && history->check_count > KEPT_FULL_CHECKS)
        forget_a_check(history);
}

static bool is_needed(const struct gct_sample_history *history,
                      const struct gct_sample_state *sample)
{
    if (sample->weight == 0 || sample->died == 0)
        return sample->weight != 0;
    for (size_t i = 0; i < history->check_count; i++)
        if (sample->born < history->checks[i].proven && sample->died > history->checks[i].index)
            return true;
    return false;
}

/* Returns how many dead samples remain. */
static size_t remove_unneeded(struct gct_sample_history *history)
{
    size_t kept = 0;
    size_t dead = 0;
    for (size_t i = 0; i < history->sample_count; i++) {
        if (is_needed(history, &history->samples[i])) {
            dead += history->samples[i].died != 0;
            history->samples[kept++] = history->samples[i];
        }
    }
    history->sample_count = kept;
    return dead;
}

static void thin_dead_samples(struct gct_sample_history *history)
{
    struct gct_sample_state *end = history->samples + history->sample_count;
    struct gct_thinning thinning = gct_thinning_begin(history->capacity);
    do {
        for (const struct gct_sample_state *sample = history->samples; sample < end; sample++)
            if (sample->died != 0)
                gct_thinning_count(&thinning, sample->weight);
    } while (gct_thinning_refine(&thinning));
    for (struct gct_sample_state *sample = history->samples; sample < end; sample++)
        if (sample->died != 0)
            sample->weight = gct_thinning_apply(&thinning, sample->weight);
}

static void shrink(struct gct_sample_history *history)
{
    while (remove_unneeded(history) > history->capacity)
        thin_dead_samples(history);
}

void gct_history_catch_up(struct gct_session *session)
{
    struct gct_sample_history *history = atomic_load(&session->following.history);
    if (!history)
        return;
    uint64_t position = atomic_load(&history->applied);
    uint64_t end = atomic_load(&history->published);
    if (position == end)
        return;
    while (position < end) {
        struct gct_check_state check = history->journal[position++ % JOURNAL_RECORDS].check;
        for (uint64_t i = 0; i < check.changes; i++)
            apply_change(history, &history->journal[position++ % JOURNAL_RECORDS].sample);
        apply_check(history, check);
        if (history->sample_count > 2 * history->capacity)
            shrink(history);
    }
    atomic_store(&history->applied, end);
    gct_announce_progress(session);
}

bool gct_history_begin_restatement(struct gct_session *session)
{
    gct_history_catch_up(session);
    struct gct_sample_history *history = atomic_load(&session->following.history);
    if (!history || atomic_load(&history->applied) == 0)
        return false;
    shrink(history);
    history->restated_events = 0;
    return true;
}

static bool encode(gct_encoder *encoder, unsigned kind, const void *fields, size_t bytes)
{
    size_t words = 1 + bytes / sizeof(uint64_t);
    uint64_t record[1 + GCT_MAX_FIELDS] = {GCT_RECORD_HEADER(kind, words)};
    memcpy(record + 1, fields, bytes);
    const uint64_t *next = record;
    return gct_encoder_take(encoder, &next, record + words) != GCT_TAKE_FULL;
}

/* Adds the restatement's event at this position. Returns false if the block set is full. */
static bool restate_event(const struct gct_sample_history *history, gct_encoder *encoder,
                          size_t position)
{
    size_t checks = history->check_count;
    if (position == 0) {
        const uint64_t table[] = {history->checks[checks - 1].index, checks, history->sample_count};
        return encode(encoder, GCT_EV_sample_table, table, sizeof table);
    }
    if (position <= checks)
        return encode(encoder, GCT_EV_sample_check, &history->checks[position - 1],
                      sizeof *history->checks);
    return encode(encoder, GCT_EV_followed_sample, &history->samples[position - 1 - checks],
                  sizeof *history->samples);
}

bool gct_history_restate(struct gct_session *session, gct_encoder *encoder)
{
    struct gct_sample_history *history = atomic_load(&session->following.history);
    size_t events = 1 + history->check_count + history->sample_count;
    while (history->restated_events < events &&
           restate_event(history, encoder, history->restated_events))
        history->restated_events++;
    return history->restated_events < events;
}
