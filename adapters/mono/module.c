#include "module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mono/jit/jit.h>

static const struct gct_event_spec declared_events[] = {
    [GCT_MONO_BARE_COPY] = {.variant_of = GCT_EV_copy, .fields = "from:addr to:addr"},
};

static bool start_recorder(void)
{
    char *build = mono_get_runtime_build_info();
    char runtime[128];
    snprintf(runtime, sizeof runtime, "Mono %.*s", (int)strcspn(build, " "), build);
    mono_free(build);
    const struct gct_config config = {
        .runtime = runtime,
        .events = declared_events,
        .event_count = sizeof declared_events / sizeof *declared_events,
    };
    /* Whoever loads the module wants a recording, with or without settings. */
    const char *settings = secure_getenv(GCT_SETTINGS_VARIABLE);
    return settings && *settings ? gct_start_from_env(&config) : gct_start(&config);
}

/* Mono calls this for --profile=gctrail, before the runtime is up. */
GCT_API void mono_profiler_init_gctrail(const char *description);

void mono_profiler_init_gctrail(const char *description)
{
    if (strchr(description, ':')) {
        fputs("gctrail: not recording: settings go in the variable " GCT_SETTINGS_VARIABLE
              ", not after --profile=gctrail\n",
              stderr);
        return;
    }
    if (!start_recorder())
        return;
    MonoProfilerHandle handle = mono_profiler_create(NULL);
    gct_mono_watch_collections(handle);
    gct_mono_watch_threads(handle);
    if (gct_wants(GCT_LEVEL_SAMPLED)) {
        gct_mono_watch_stacks(handle);
        gct_mono_watch_allocations(handle);
    }
    if (gct_wants(GCT_LEVEL_OBJECTS))
        gct_mono_watch_moves(handle);
}
