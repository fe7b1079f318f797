/* Starts a recording for <gctrail/sgen.h>, and declares the events whose fields differ from those
 * of the event table. */
#include <gctrail/sgen.h>

#include <stdlib.h>

#define CARDS \
    " total_major_cards:i64 marked_major_cards:i64 total_los_cards:i64 marked_los_cards:i64"
#define VARIANT(kind, words)                         \
    {                                                \
        .variant_of = GCT_EV_##kind, .fields = words \
    }

static const struct gct_event_spec variants[] = {
    [GCT_SGEN_WORLD_STOPPING] = VARIANT(world_stopping, "timestamp:i64"),
    [GCT_SGEN_WORLD_STOPPED] = VARIANT(world_stopped, "timestamp:i64" CARDS),
    [GCT_SGEN_WORLD_RESTARTING] = VARIANT(world_restarting, "generation:i64 timestamp:i64" CARDS),
    [GCT_SGEN_WORLD_RESTARTED] = VARIANT(world_restarted, "generation:i64 timestamp:i64"),
    [GCT_SGEN_DISLINK_UPDATE] =
        VARIANT(dislink_update, "link:addr obj:addr track:flag staged:flag"),
};

void gct_sgen_start(const char *filename)
{
    const struct gct_config config = {
        .output = filename,
        .level = GCT_LEVEL_OBJECTS,
        .order = GCT_ORDER_EXACT,
        .runtime = GCT_SGEN_RUNTIME,
        .events = variants,
        .event_count = sizeof variants / sizeof *variants,
    };
    const char *settings = secure_getenv(GCT_SETTINGS_VARIABLE);
    gct_start_sized(&config, sizeof config, settings && *settings);
}
