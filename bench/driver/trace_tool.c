/* Reads a trace for the benchmark, and fails unless it is whole.
 *
 *     bench-trace count TRACE          prints what it holds, as lines of NAME NUMBER
 *     bench-trace mix TRACE EVENTS     writes its first EVENTS events as a mix */
#include "driver/mix.h"

#include <err.h>
#include <gctrail/read.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct kind {
    enum gct_timing timing;
    enum gct_level level;
    uint16_t field_count;
};

#define AS_ONE_CHARACTER(type, name) "."
#define AS_KIND(id, name, family, timing, level, match, fields, meaning) \
    [id] = {GCT_TIMING_##timing, GCT_LEVEL_##level, sizeof("" fields) - 1},
static const struct kind kinds[GCT_KIND_LIMIT] = {
    GCT_EVENTS(AS_KIND, AS_ONE_CHARACTER, GCT_SKIP_FIELD, )};

/* A mix leaves out name events, which the other peers cannot record, and the events that the
 * recorder adds by itself. */
static bool belongs_in_mix(unsigned kind)
{
    return kinds[kind].field_count >= 1 && kinds[kind].field_count <= MIX_MAX_FIELDS &&
           kinds[kind].timing != GCT_TIMING_NAME && kind != GCT_EV_recorder_wait &&
           kind != GCT_EV_lost;
}

static void write_event(const struct gct_event *event)
{
    const struct kind *kind = &kinds[event->kind];
    const struct mix_header header = {
        .kind = event->kind,
        .field_count = kind->field_count,
        .per_object = kind->timing == GCT_TIMING_PLAIN && kind->level == GCT_LEVEL_OBJECTS,
    };
    fwrite(&header, sizeof header, 1, stdout);
    fwrite(event->as.values, sizeof(gct_value), kind->field_count, stdout);
}

static void write_mix(gct_reader *reader, uint64_t wanted)
{
    const struct gct_event *events;
    for (size_t count; wanted > 0 && (count = gct_reader_next(reader, &events)) > 0;) {
        for (size_t i = 0; i < count && wanted > 0; i++) {
            if (belongs_in_mix(events[i].kind)) {
                write_event(&events[i]);
                wanted--;
            }
        }
    }
    if (wanted > 0)
        errx(EXIT_FAILURE, "the trace is %" PRIu64 " events short", wanted);
}

static void print_counts(gct_reader *reader)
{
    uint64_t by_kind[GCT_KIND_LIMIT] = {0};
    const struct gct_event *events;
    for (size_t count; (count = gct_reader_next(reader, &events)) > 0;)
        for (size_t i = 0; i < count; i++)
            by_kind[events[i].kind]++;

    uint64_t mix_events = 0;
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++) {
        if (by_kind[kind] > 0)
            printf("%s %" PRIu64 "\n", gct_reader_event_type(reader, kind)->name, by_kind[kind]);
        if (belongs_in_mix(kind))
            mix_events += by_kind[kind];
    }
    printf("mix_events %" PRIu64 "\n", mix_events);
    printf("block_bytes %" PRIu64 "\n", gct_reader_info(reader)->block_bytes);
}

int main(int argc, char **argv)
{
    bool counting = argc == 3 && strcmp(argv[1], "count") == 0;
    if (!counting && (argc != 4 || strcmp(argv[1], "mix") != 0))
        errx(2, "usage: count TRACE | mix TRACE EVENTS");
    struct gct_error error;
    gct_reader *reader = gct_reader_open(argv[2], &error);
    if (!reader)
        errx(EXIT_FAILURE, "%s: %s", argv[2], gct_cause_text(error.cause));

    if (counting)
        print_counts(reader);
    else
        write_mix(reader, strtoull(argv[3], NULL, 10));

    const struct gct_trace_info *info = gct_reader_info(reader);
    if (info->lost > 0 || info->ending != GCT_ENDING_CLOSED || gct_reader_damage_count(reader) > 0)
        errx(EXIT_FAILURE, "%s has lost events, is unfinished or is damaged", argv[2]);
    gct_reader_close(reader);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "standard output");
    return EXIT_SUCCESS;
}
