/* Starts the recording, and the parts of the adapter that its settings call for. */
#include "adapter.h"

#include "../common/decline.h"
#include "../common/start.h"
#include "code.h"
#include "prompts.h"
#include "redirect.h"
#include "roots.h"
#include "signal_stack.h"
#include "snapshot.h"
#include "threads.h"
#include "unwinding.h"
#include "version.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

gct_boehm_function gct_boehm_real[GCT_BOEHM_FUNCTION_COUNT];
static gct_boehm_function *programs_targets;

static const struct gct_event_spec declared_events[] = {
    [GCT_BOEHM_DOUBTFUL_REFERENCE] = {.variant_of = GCT_EV_snapshot_reference,
                                      .fields = "obj:addr offset:u64 value:addr doubtful:flag"},
    [GCT_BOEHM_DOUBTFUL_ROOT] = {.variant_of = GCT_EV_snapshot_root,
                                 .fields = "ptr:addr obj:addr doubtful:flag"},
    [GCT_BOEHM_PASSING_REGISTER] = GCT_PASSING_REGISTER_SPEC,
    [GCT_BOEHM_PASSING_UNREGISTER] = GCT_PASSING_UNREGISTER_SPEC,
};

static bool start_recorder(void)
{
    unsigned version = LIBGC(get_version)();
    char runtime[32];
    snprintf(runtime, sizeof runtime, "libgc %u.%u.%u", version >> 16, version >> 8 & 255,
             version & 255);
    const struct gct_config config = {
        .runtime = runtime,
        .events = declared_events,
        .event_count = sizeof declared_events / sizeof *declared_events,
    };
    return gct_start_adapter(&config);
}

static void on_init(void)
{
    LIBGC(init)();
    gct_boehm_prompts_after_init();
}

static void stop_watching_allocations(void)
{
    for (size_t i = 0; i < GCT_BOEHM_ALLOCATOR_COUNT; i++)
        programs_targets[i] = gct_boehm_real[i];
}

static void watch(struct gct_boehm_binding *binding, const struct gct_config *config)
{
    gct_boehm_function *targets = binding->targets;
    bool takes_snapshots = config->heap != GCT_HEAP_OFF;
    if (config->calls)
        dprintf(STDERR_FILENO, "gctrail: not recording calls: native code reports none\n");
    GCT_BOEHM_REPLACE(init)
    gct_boehm_watch_threads(targets, takes_snapshots);
    gct_boehm_watch_collections(targets, config);
    if (takes_snapshots) {
        gct_boehm_watch_roots(targets);
        gct_boehm_watch_displacements(targets);
        gct_boehm_watch_prompts(config);
    }
    if ((takes_snapshots || config->level >= GCT_LEVEL_SAMPLED) &&
        gct_boehm_watch_code(config, stop_watching_allocations))
        gct_boehm_watch_allocations(targets, config);
    if (config->cpu_hz > 0) {
        gct_boehm_use_signal_stacks();
        gct_boehm_give_samples_stacks();
    }
    gct_boehm_redirect_newer(targets);
    gct_boehm_warn_if_too_new();
}

void gct_boehm_attach(struct gct_boehm_binding *binding)
{
    if (binding->count != GCT_BOEHM_FUNCTION_COUNT) {
        gct_decline("the program was linked with the stubs of another gctrail; link it again");
        return;
    }
    memcpy(gct_boehm_real, binding->real, sizeof gct_boehm_real);
    programs_targets = binding->targets;
    const struct gct_config *config = start_recorder() ? gct_config_in_force() : NULL;
    if (config)
        watch(binding, config);
}
