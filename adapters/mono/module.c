/* The entry point of the Mono module. It starts the recorder, and then the parts of the module that
 * the settings call for. */
#include "module.h"

#include "../common/not_recording.h"
#include "../common/start.h"
#include "detach.h"
#include "overflow.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mono/jit/jit.h>
#include <mono/metadata/mono-gc.h>

static const struct gct_event_spec declared_events[] = {
    [GCT_MONO_BARE_COPY] = {.variant_of = GCT_EV_copy, .fields = "from:addr to:addr"},
    [GCT_MONO_METHOD_WITH_CODE] = {.variant_of = GCT_EV_method_name,
                                   .fields = "method:addr name:text code:addr code_size:u64"},
    [GCT_MONO_TRANSIENT_REGISTER] = GCT_TRANSIENT_REGISTER_SPEC,
    [GCT_MONO_TRANSIENT_UNREGISTER] = GCT_TRANSIENT_UNREGISTER_SPEC,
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
    return gct_start_adapter(&config);
}

static void start_stacks(const struct gct_config *config, bool is_asked_for)
{
    /* A stack walk would skip interpreted frames, and so attribute events to the wrong method. */
    if (!gct_mono_is_interpreting())
        gct_mono_watch_stacks(config);
    else if (is_asked_for)
        fputs("gctrail: not recording stacks: Mono's interpreter does not report its frames\n",
              stderr);
}

static void on_runtime_up(MonoProfiler *profiler)
{
    (void)profiler;
    const struct gct_config *config = gct_config_in_force();
    if (!config)
        return;
    /* SGen reports the heap's size only after a collection, and a program may never have one. Its
     * heap is now little more than the nursery, which it counts as used. Its own figure for the
     * heap's size would include the card tables. */
    gct_emit_heap_size(
        (uint64_t)(gct_mono_uses_boehm() ? mono_gc_get_heap_size() : mono_gc_get_used_size()));
    bool walks = config->level >= GCT_LEVEL_SAMPLED || config->cpu_hz > 0;
    start_stacks(config, walks);
    gct_mono_begin_explaining();
    if (walks || config->calls)
        gct_mono_watch_overflows();
}

static bool can_take_snapshots(void)
{
    bool uses_boehm = gct_mono_uses_boehm();
    if (uses_boehm)
        fputs("gctrail: not taking snapshots: mono-boehm cannot list its objects. To get "
              "snapshots, run the program with mono-sgen\n",
              stderr);
    return !uses_boehm;
}

static void watch(const struct gct_config *config)
{
    bool sampled = config->level >= GCT_LEVEL_SAMPLED;
    bool snapshots = config->heap != GCT_HEAP_OFF && can_take_snapshots();
    MonoProfilerHandle handle = mono_profiler_create(NULL);
    gct_mono_prepare_detach(handle);
    gct_mono_note_stack_end();
    mono_profiler_set_runtime_initialized_callback(handle, on_runtime_up);
    gct_mono_watch_explanations();
    gct_mono_watch_collections(handle);
    gct_mono_watch_threads(handle);
    gct_mono_watch_assemblies(handle);
    gct_mono_watch_exits(handle);
    if (sampled || snapshots)
        gct_mono_watch_classes(handle, config);
    if (snapshots) {
        gct_mono_watch_roots(handle, config);
        gct_mono_watch_snapshots();
    }
    if (sampled) {
        /* This must come after the snapshots; see gct_mono_follow_samples. */
        gct_mono_watch_allocations(handle, config);
        gct_mono_watch_exceptions(handle);
        gct_mono_watch_monitors(handle);
        gct_mono_watch_handles(handle, config);
        gct_mono_watch_finalizers(handle);
        gct_mono_watch_counters(handle, config);
    }
    gct_mono_watch_code(handle, config);
    gct_mono_watch_lines(config);
    if (config->calls)
        gct_mono_watch_calls(handle, config);
    if (config->cpu_hz > 0)
        gct_mono_watch_samples();
    /* This must come last, because it assumes that any thread which starts later is Mono's. */
    if (config->level == GCT_LEVEL_OBJECTS)
        gct_mono_watch_moves(handle);
}

/* Mono calls this for --profile=gctrail, before the runtime has started. */
GCT_API void mono_profiler_init_gctrail(const char *description);

void mono_profiler_init_gctrail(const char *description)
{
    if (strchr(description, ':')) {
        gct_report_not_recording("settings go in the variable " GCT_SETTINGS_VARIABLE
                                 ", not after --profile=gctrail");
        return;
    }
    const struct gct_config *config = start_recorder() ? gct_config_in_force() : NULL;
    if (config)
        watch(config);
}
