/* Sets each header field to wrong values and makes its checksum right again. The reader must then
 * report damage, or give the same events as before. */
#include "anatomy.h"

#include <string.h>

/* The reader may hold a buffer for the largest block, which GLib rounds up to 32 MiB, and little
 * else. */
#define MAX_HEAP_BYTES (36U << 20)
#define WRONG_VALUES 6

struct field {
    const char *name;
    size_t offset;
    size_t size;
};

#define FIELD(type, name)                                                     \
    {                                                                         \
#name, offsetof(struct type, name), sizeof((struct type *)NULL)->name \
    }

/* Returns false if the field already has that value. */
static bool set_wrong(void *header, struct field field, int which)
{
    uint64_t old = 0;
    uint8_t *at = (uint8_t *)header + field.offset;
    memcpy(&old, at, MIN(field.size, sizeof old));
    uint64_t max = UINT64_MAX >> (64 - 8 * MIN(field.size, sizeof old));
    const uint64_t values[WRONG_VALUES] = {0, old - 1, old + 1, max / 2, max, GCT_MAX_RAW_BYTES};
    uint64_t value = values[which] & max;
    for (size_t done = 0; done < field.size; done += sizeof value)
        memcpy(at + done, &value, MIN(field.size, sizeof value));
    return value != old || field.size > sizeof old;
}

static void assert_damaged_or_unchanged(const struct specimen *specimen, const struct outcome *got,
                                        struct field field, int which)
{
    assert_in_range(got->heap_bytes, 0, MAX_HEAP_BYTES);
    const GArray *wanted = specimen->whole->events;
    if (got->error.cause == GCT_OK && got->damage->len == 0 &&
        (got->events->len != wanted->len ||
         memcmp(got->events->data, wanted->data, wanted->len * sizeof(struct kept)) != 0))
        fail_msg("wrong value %d of %s changed the events unnoticed", which, field.name);
}

static struct outcome *read_with_preamble(const struct specimen *specimen,
                                          struct gct_preamble preamble)
{
    preamble.checksum = gct_checksum(&preamble, offsetof(struct gct_preamble, checksum));
    const struct gct_preamble copies[] = {preamble, preamble};
    return read_changed(specimen, 0, copies, sizeof copies);
}

/* These fields say which ring records to recover and how, so a wrong value gives a different but
 * valid trace. */
static bool steers_recovery(const char *name)
{
    const char *const names[] = {"state", "drains", "highest_sequence", NULL};
    return g_strv_contains(names, name);
}

static void change_preamble(const struct workload *workload)
{
    static const struct field fields[] = {
        FIELD(gct_preamble, magic),
        FIELD(gct_preamble, version),
        FIELD(gct_preamble, state),
        FIELD(gct_preamble, run),
        FIELD(gct_preamble, trace_id),
        FIELD(gct_preamble, length),
        FIELD(gct_preamble, drains),
        FIELD(gct_preamble, entries),
        FIELD(gct_preamble, first_entry),
        FIELD(gct_preamble, lost),
        FIELD(gct_preamble, highest_sequence),
        FIELD(gct_preamble, time_ns),
        FIELD(gct_preamble, failure_errno),
        FIELD(gct_preamble, segment_count),
        FIELD(gct_preamble, segments[0].offset),
        FIELD(gct_preamble, segments[0].length),
        FIELD(gct_preamble, segments[1].offset),
        FIELD(gct_preamble, segments[1].length),
        FIELD(gct_preamble, lost_families),
    };
    struct specimen specimen = make_specimen(workload);
    for (const struct field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        for (int which = 0; which < WRONG_VALUES; which++) {
            struct gct_preamble preamble = specimen.preamble;
            if (!set_wrong(&preamble, *field, which))
                continue;
            g_autoptr(outcome_t) got = read_with_preamble(&specimen, preamble);
            if (!workload->killed || !steers_recovery(field->name))
                assert_damaged_or_unchanged(&specimen, got, *field, which);
        }
    }
    clear_specimen(&specimen);
}

static void preamble_fields(void **state)
{
    (void)state;
    change_preamble(&closed_workload);
    change_preamble(&killed_workload);
    change_preamble(&limited_killed_workload);
}

static void overlapping_segments(void **state)
{
    (void)state;
    struct specimen specimen = make_specimen(&limited_killed_workload);
    struct gct_preamble preamble = specimen.preamble;
    preamble.segments[preamble.segment_count++] = preamble.segments[0];
    g_autoptr(outcome_t) got = read_with_preamble(&specimen, preamble);
    assert_int_equal(got->damage->len, 2);
    assert_int_equal(DAMAGE_AT(got, 0)->cause, GCT_ERR_HEADER);
    clear_specimen(&specimen);
}

static void change_chunk(const struct specimen *specimen, const struct part *part)
{
    static const struct field fields[] = {
        FIELD(gct_chunk, sync),        FIELD(gct_chunk, type),
        FIELD(gct_chunk, flags),       FIELD(gct_chunk, length),
        FIELD(gct_chunk, raw_length),  FIELD(gct_chunk, event_count),
        FIELD(gct_chunk, first_entry), FIELD(gct_chunk, last_entry),
        FIELD(gct_chunk, earliest_ns), FIELD(gct_chunk, latest_ns),
        FIELD(gct_chunk, kinds),       FIELD(gct_chunk, payload_checksum),
    };
    for (const struct field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        for (int which = 0; which < WRONG_VALUES; which++) {
            struct gct_chunk chunk = part->header;
            if (!set_wrong(&chunk, *field, which))
                continue;
            chunk.checksum = gct_checksum(&chunk, offsetof(struct gct_chunk, checksum));
            g_autoptr(outcome_t) got = read_changed(specimen, part->start, &chunk, sizeof chunk);
            /* With another type the chunk may pass for one of a later release, which the reader
             * rightly skips. */
            if (chunk.type == part->header.type ||
                gct_stream_of_type(chunk.type) < GCT_STREAM_COUNT)
                assert_damaged_or_unchanged(specimen, got, *field, which);
        }
    }
}

static void chunk_fields(void **state)
{
    (void)state;
    struct specimen specimen = make_specimen(&killed_workload);
    for (guint i = 0; i < specimen.parts->len; i++)
        change_chunk(&specimen, PART_AT(&specimen, i));
    clear_specimen(&specimen);
}

static void segment_chunk_fields(void **state)
{
    (void)state;
    struct specimen specimen = make_specimen(&limited_killed_workload);
    guint index = 0;
    while (PART_AT(&specimen, index)->header.type != GCT_CHUNK_SEGMENT)
        index++;
    change_chunk(&specimen, PART_AT(&specimen, index));
    clear_specimen(&specimen);
}

static void ring_fields_at_their_maximum(void **state)
{
    (void)state;
    static const struct field fields[] = {
        FIELD(gct_ring_state, head),
        FIELD(gct_ring_state, base),
        FIELD(gct_ring_state, capacity),
        FIELD(gct_ring_state, checkpoints[0].position),
    };
    struct specimen specimen = make_specimen(&killed_workload);
    const struct part *part = PART_AT(&specimen, 0);
    while (part->header.type != GCT_CHUNK_RINGS)
        part++;
    for (const struct field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        struct gct_ring_state ring = ring_state(&specimen, part);
        memset((uint8_t *)&ring + field->offset, 0xff, field->size);
        ring.checkpoints[1].position = ring.checkpoints[0].position;
        for (size_t i = 0; i < G_N_ELEMENTS(ring.checkpoints); i++)
            ring.checkpoints[i].checksum = gct_checkpoint_checksum(&ring.checkpoints[i]);
        g_autoptr(outcome_t) got =
            read_changed(&specimen, ring_state_offset(part), &ring, sizeof ring);
        assert_int_equal(got->damage->len, 1);
        assert_int_equal(DAMAGE_AT(got, 0)->cause, GCT_ERR_RING);
        assert_in_range(got->events->len, specimen.preamble.entries, specimen.whole->events->len);
    }
    clear_specimen(&specimen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(preamble_fields),
        SCRATCH_TEST(overlapping_segments),
        SCRATCH_TEST(chunk_fields),
        SCRATCH_TEST(segment_chunk_fields),
        SCRATCH_TEST(ring_fields_at_their_maximum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
