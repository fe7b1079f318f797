/* Starts the recorder, and tells it what it needs to know only once: the collector's spaces, its
 * types, the events that it promises to log, and an event of its own. Start here to instrument your
 * own collector.
 *
 * Recording is off unless the variable GCTRAIL is set, as `gctrail record` does. While it is off,
 * every gct_emit_ call does nothing. */
#include "heap.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A collector can declare events of its own. It logs them by their index in this array. */
enum { PROMOTION };
static const struct gct_event_spec own_events[] = {
    [PROMOTION] = {.name = "promotion",
                   .fields = "objects:u64 bytes:u64",
                   .timing = GCT_TIMING_TIMED},
};

/* A promise says that the collector logs every occurrence of an event kind. Analyses then conclude
 * that what was not logged did not happen, so promise a kind only if no code path skips it. */
static const char *const promised_kinds[] = {
    "alloc",
    "copy",
    "empty",
    "block_alloc",
    "block_free",
    "pin_stage",
    "pin",
    "mark",
    "gray_enqueue",
    "gray_dequeue",
    "scan_begin",
    "scan_process_reference",
    "scan_root",
    "ptr_update",
    "wbarrier",
    "wbarrier_range",
    "global_remset",
    "dislink_add",
    "dislink_update",
    "dislink_remove",
};

void recording_start(const struct gc_type *types, size_t type_count)
{
    gct_start_from_env(&(struct gct_config){
        .runtime = "example-collector",
        .events = own_events,
        .event_count = COUNT(own_events),
    });

    gct_set_sample_follower(&(struct gct_sample_follower){.locate = locate_sample});

    gct_emit_heap_space(nursery.start, range_bytes(nursery), GC_YOUNG, true, "nursery");
    gct_emit_heap_space(old_space.start, range_bytes(old_space), GC_OLD, false, "old");
    gct_emit_heap_space(large_space.start, range_bytes(large_space), GC_OLD, false, "large");
    gct_emit_root_register(&gc_global_root, sizeof(void *), 0, NULL, "global");
    for (size_t i = 0; i < type_count; i++)
        gct_emit_type_name(&types[i], types[i].name);

    /* The lower levels do not record these events, so the promises would be false there. */
    if (gct_wants(GCT_LEVEL_OBJECTS))
        for (size_t i = 0; i < COUNT(promised_kinds); i++)
            gct_emit_promise(promised_kinds[i]);
}

void record_promotion(uint64_t objects, uint64_t bytes)
{
    const gct_value values[] = {gct_u64(objects), gct_u64(bytes)};
    gct_emit(GCT_USER_EVENT(PROMOTION), values, COUNT(values));
}
