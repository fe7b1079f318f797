/* Tests that cuts and bit flips lose the events of the chunks that they touch, and no others. */
#include "anatomy.h"
#include "event/vocabulary.h"

#include <string.h>
#include <unistd.h>

/* The trace to be damaged, with the chunk that holds each of its events. */
struct target {
    struct specimen specimen;
    guint *homes; /* for each event, the index of its part */
    enum gct_stream streams[GCT_KIND_LIMIT];
};

static bool is_recovered(const struct specimen *specimen, const struct kept *event)
{
    return event->entry >= specimen->preamble.entries;
}

static bool holds(const struct target *target, const struct part *part, const struct kept *event)
{
    if (!is_recovered(&target->specimen, event))
        return part->header.type == target->streams[event->kind] &&
               event->entry >= part->header.first_entry && event->entry <= part->header.last_entry;
    return part->header.type == GCT_CHUNK_RINGS &&
           ring_state(&target->specimen, part).checkpoints[1].context.thread == event->thread;
}

static struct target make_target(const struct workload *workload)
{
    struct target target = {.specimen = make_specimen(workload)};
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++) {
        struct gct_schema schema;
        target.streams[kind] =
            gct_built_in_schema(kind, &schema) ? gct_stream_of(schema.timing) : GCT_STREAM_BULK;
    }
    const struct specimen *specimen = &target.specimen;
    target.homes = g_new0(guint, specimen->whole->events->len);
    for (guint i = 0; i < specimen->whole->events->len; i++)
        while (!holds(&target, PART_AT(specimen, target.homes[i]), EVENT_AT(specimen->whole, i)))
            assert_true(++target.homes[i] < specimen->parts->len);
    return target;
}

static void clear_target(struct target *target)
{
    clear_specimen(&target->specimen);
    g_free(target->homes);
}

/* Checks the events that survive when the parts that end from `first_end` to `last_end` are lost.
 * The reader must flag a gap before the next event of the same stream. The order of recovered
 * events is not known, so there it must flag the gap before all of them. */
static void assert_survivors(const struct target *target, const struct outcome *got,
                             uint64_t first_end, uint64_t last_end)
{
    const struct specimen *specimen = &target->specimen;
    bool gap[GCT_STREAM_COUNT] = {0};
    bool recovery_flagged[GCT_STREAM_COUNT] = {0};
    uint64_t renumbered = 0;
    guint next = 0;
    for (guint i = 0; i < specimen->whole->events->len; i++) {
        struct kept wanted = *EVENT_AT(specimen->whole, i);
        enum gct_stream stream = target->streams[wanted.kind];
        bool recovered = is_recovered(specimen, &wanted);
        uint64_t end = PART_AT(specimen, target->homes[i])->end;
        if (end >= first_end && end <= last_end) {
            gap[stream] |= !recovery_flagged[stream];
            renumbered += recovered;
            continue;
        }
        assert_true(next < got->events->len);
        const struct kept *event = EVENT_AT(got, next++);
        wanted.entry -= renumbered;
        wanted.flags |= gap[stream] ? GCT_EVENT_AFTER_GAP : event->flags & GCT_EVENT_AFTER_GAP;
        recovery_flagged[stream] |= recovered && (event->flags & GCT_EVENT_AFTER_GAP);
        gap[stream] = false;
        if (memcmp(event, &wanted, sizeof wanted) != 0)
            assert_memory_equal(event, &wanted, sizeof wanted);
    }
    assert_int_equal(got->events->len, next);
}

static struct outcome *read_flipped(const struct target *target, GRand *random, uint64_t offset)
{
    uint8_t byte = target->specimen.file->data[offset] ^ (uint8_t)(1U << random_below(random, 8));
    return read_changed(&target->specimen, offset, &byte, 1);
}

/* Flips a bit in every byte of a range, or in `samples` of them. */
static void flip_range(const struct target *target, GRand *random, struct gct_file_range range,
                       size_t samples, struct gct_error damage, uint64_t lost_end)
{
    for (uint64_t i = 0; i < MIN(samples, range.length); i++) {
        uint64_t at = samples >= range.length ? i : random_below(random, range.length);
        g_autoptr(outcome_t) got = read_flipped(target, random, range.offset + at);
        if (damage.cause == GCT_OK)
            assert_undamaged(got);
        else
            assert_only_damage(got, damage.cause, damage.offset);
        assert_survivors(target, got, lost_end, lost_end);
    }
}

static void flip_in_rings(const struct target *target, GRand *random, const struct part *part,
                          size_t samples)
{
    uint64_t start = ring_state_offset(part);
    struct gct_ring_state state = ring_state(&target->specimen, part);
    for (size_t i = 0; i < G_N_ELEMENTS(state.checkpoints); i++) {
        struct gct_file_range checkpoint = {start + offsetof(struct gct_ring_state, checkpoints) +
                                                i * sizeof *state.checkpoints,
                                            sizeof *state.checkpoints};
        if (state.checkpoints[i].drains != GCT_CHECKPOINT_UNUSED)
            flip_range(target, random, checkpoint, samples,
                       (struct gct_error){GCT_ERR_RING, 0, start}, part->end);
    }
    struct gct_file_range capacity = {start + offsetof(struct gct_ring_state, capacity), 8};
    flip_range(target, random, capacity, samples, (struct gct_error){GCT_ERR_RING, 0, part->start},
               part->end);
    /* The signal ring is empty, so flips in its words have no effect. */
    flip_range(target, random, (struct gct_file_range){part->end - 4096, 4096}, 2,
               (struct gct_error){0}, 0);
}

static void flip_in_part(const struct target *target, GRand *random, const struct part *part,
                         size_t samples)
{
    unsigned type = part->header.type;
    /* The blocks in a segment are found through the preamble, not through its chunk. */
    uint64_t lost_end = type == GCT_CHUNK_SEGMENT ? 0 : part->end;
    struct gct_file_range header = {part->start, sizeof part->header};
    struct gct_file_range payload = {part->start + header.length, part->header.length};
    flip_range(target, random, header, samples,
               (struct gct_error){GCT_ERR_NO_BLOCK, 0, part->start}, lost_end);
    if (type == GCT_CHUNK_RINGS)
        flip_in_rings(target, random, part, samples);
    else if (type != GCT_CHUNK_SEGMENT)
        flip_range(target, random, payload,
                   type == GCT_CHUNK_DESCRIPTION ? MIN(samples, 32) : samples,
                   (struct gct_error){GCT_ERR_CHECKSUM, 0, part->start}, lost_end);
}

static void flip_everywhere(const struct target *target, GRand *random, size_t samples)
{
    const size_t size = sizeof(struct gct_preamble);
    for (uint64_t offset = 0; offset < GCT_FIRST_CHUNK_OFFSET; offset += size)
        flip_range(target, random, (struct gct_file_range){offset, size}, samples,
                   (struct gct_error){GCT_ERR_HEADER, 0, offset}, 0);
    for (guint i = 0; i < target->specimen.parts->len; i++)
        flip_in_part(target, random, PART_AT(&target->specimen, i), samples);
}

static void check_cut(const struct target *target, uint64_t length)
{
    assert_int_equal(truncate(SPECIMEN_PATH, (off_t)length), 0);
    g_autoptr(outcome_t) got = read_path(SPECIMEN_PATH);
    if (length < PART_AT(&target->specimen, 0)->end) {
        assert_int_equal(got->error.cause, length ? GCT_ERR_TRUNCATED : GCT_ERR_EMPTY);
        assert_int_equal(got->error.offset, length);
        return;
    }
    assert_only_damage(got, GCT_ERR_TRUNCATED, length);
    assert_survivors(target, got, length + 1, UINT64_MAX);
}

/* Cuts the file at every length if `every_length` is set, and otherwise around the end of each
 * chunk and at one place inside it. */
static void cut_everywhere(const struct target *target, GRand *random, bool every_length)
{
    const struct specimen *specimen = &target->specimen;
    bool *chosen = g_new0(bool, specimen->preamble.length + 2);
    for (guint i = 0; i < specimen->parts->len; i++) {
        const struct part *part = PART_AT(specimen, i);
        chosen[part->end - 1] = chosen[part->end] = true;
        chosen[part->start + random_below(random, part->end - part->start)] = true;
    }
    /* The descriptions are long, and all cuts inside them are alike. */
    for (uint64_t length = specimen->preamble.length; length-- > 0;)
        if (chosen[length] || (every_length && (length >= PART_AT(specimen, 1)->end ||
                                                length <= GCT_FIRST_CHUNK_OFFSET + 100)))
            check_cut(target, length);
    g_free(chosen);
}

static void damage_everywhere(const struct workload *workload, size_t samples)
{
    g_autoptr(GRand) random = seeded_random();
    struct target target = make_target(workload);
    flip_everywhere(&target, random, samples);
    cut_everywhere(&target, random, samples == SIZE_MAX);
    clear_target(&target);
}

static void closed_trace(void **state)
{
    (void)state;
    damage_everywhere(&closed_workload, SIZE_MAX);
}

static void killed_trace(void **state)
{
    (void)state;
    damage_everywhere(&killed_workload, 12);
}

static void limited_trace(void **state)
{
    (void)state;
    damage_everywhere(&limited_workload, 1);
}

static void limited_and_killed_trace(void **state)
{
    (void)state;
    damage_everywhere(&limited_killed_workload, 2);
}

/* These bytes have no checksum, so all that can be required is that the blocks and the other ring
 * are unaffected. */
static void flips_in_undrained_records_spare_the_blocks(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    struct target target = make_target(&killed_workload);
    const struct specimen *specimen = &target.specimen;
    const struct part *part = PART_AT(specimen, target.homes[specimen->whole->events->len - 1]);
    struct gct_ring_state ring = ring_state(specimen, part);
    uint64_t start = ring_state_offset(part);
    uint64_t head = start + GCT_RINGS_PER_THREAD * sizeof ring + ring.head.address - ring.base;
    size_t in_blocks = specimen->preamble.entries;
    for (int i = 0; i < 200; i++) {
        uint64_t at =
            i % 4 ? head - 1 - random_below(random, 1000) : start + random_below(random, 24);
        g_autoptr(outcome_t) got = read_flipped(&target, random, at);
        assert_true(got->events->len >= in_blocks + killed_workload.turn_events);
        assert_memory_equal(got->events->data, specimen->whole->events->data,
                            in_blocks * sizeof(struct kept));
        if (got->damage->len > 0)
            assert_only_damage(got, GCT_ERR_RING, start);
    }
    clear_target(&target);
}

static void both_copies_of_the_header(void **state)
{
    (void)state;
    struct specimen specimen = make_specimen(&closed_workload);
    static const uint8_t zeros[GCT_FIRST_CHUNK_OFFSET];
    g_autoptr(outcome_t) got = read_changed(&specimen, 0, zeros, sizeof zeros);
    assert_same_events(got, specimen.whole);
    assert_int_equal(got->info.ending, GCT_ENDING_UNKNOWN);
    assert_int_equal(got->damage->len, 2);

    g_autoptr(outcome_t) refused =
        read_changed(&specimen, PART_AT(&specimen, 1)->start - 8, zeros, 16);
    assert_int_equal(refused->error.cause, GCT_ERR_HEADER);
    assert_int_equal(refused->error.offset, GCT_FIRST_CHUNK_OFFSET);
    clear_specimen(&specimen);
}

static void extra_bytes_are_damage_only_after_a_close(void **state)
{
    (void)state;
    const struct workload *workloads[] = {&closed_workload, &killed_workload};
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++) {
        struct specimen specimen = make_specimen(workloads[i]);
        g_byte_array_append(specimen.file, (const guint8 *)"chnk", 4);
        g_autoptr(outcome_t) got = read_bytes(specimen.file->data, specimen.file->len);
        assert_same_events(got, specimen.whole);
        if (workloads[i]->killed)
            assert_undamaged(got);
        else
            assert_only_damage(got, GCT_ERR_TRAILING, specimen.preamble.length);
        clear_specimen(&specimen);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(closed_trace),
        SCRATCH_TEST(killed_trace),
        SCRATCH_TEST(limited_trace),
        SCRATCH_TEST(limited_and_killed_trace),
        SCRATCH_TEST(flips_in_undrained_records_spare_the_blocks),
        SCRATCH_TEST(both_copies_of_the_header),
        SCRATCH_TEST(extra_bytes_are_damage_only_after_a_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
