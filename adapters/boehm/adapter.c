/* The entry point of the Boehm adapter, which records a program that uses libgc, the
 * Boehm-Demers-Weiser collector. This file starts the recorder, and then the parts of the adapter
 * that the settings call for.
 *
 * The program calls libgc through stubs (see stubs/stubs.h), each of which jumps to an entry of the
 * array `targets`. To watch a function, a part of the adapter puts its own on_NAME into that array.
 * It calls the real function as LIBGC(NAME). These terms are used throughout:
 *
 *     slot      the memory that libgc reserves for one object; for a root, the word that holds it
 *     kind      libgc's class of an object, which decides how it is scanned, such as atomic
 *     site      the call in the user's own code to which an object is charged
 *     site type a short stack and a kind, which we record because libgc's objects have no types
 *     marking   one run of libgc's mark phase; an incremental collection can take several
 *     module    the program or one of its shared libraries
 *
 * No variable of this library may hold an object's address, nor can one keep an object alive. libgc
 * usually skips them, but not if the program bypasses the stubs to filter the roots itself. */
#include "../common/not_recording.h"
#include "../common/start.h"
#include "allocations.h"
#include "code_ids.h"
#include "collection_requests.h"
#include "collections.h"
#include "data_segments.h"
#include "events.h"
#include "languages/current.h"
#include "languages/places.h"
#include "large_objects.h"
#include "linked_allocators.h"
#include "redirect.h"
#include "roots.h"
#include "signal_stack.h"
#include "snapshot.h"
#include "teardown.h"
#include "threads.h"
#include "unwinding.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The latest version of libgc whose API has been reviewed for this adapter. */
#define KNOWN_MAJOR 8U
#define KNOWN_MINOR 3U

gct_boehm_function gct_boehm_real[GCT_BOEHM_FUNCTION_COUNT];
static gct_boehm_function *programs_targets;

static const struct gct_event_spec declared_events[] = {
    [GCT_BOEHM_DOUBTFUL_REFERENCE] = {.variant_of = GCT_EV_snapshot_reference,
                                      .fields = "obj:addr offset:u64 value:addr doubtful:flag"},
    [GCT_BOEHM_DOUBTFUL_ROOT] = {.variant_of = GCT_EV_snapshot_root,
                                 .fields = "ptr:addr obj:addr doubtful:flag"},
    [GCT_BOEHM_TRANSIENT_REGISTER] = GCT_TRANSIENT_REGISTER_SPEC,
    [GCT_BOEHM_TRANSIENT_UNREGISTER] = GCT_TRANSIENT_UNREGISTER_SPEC,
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
    gct_boehm_allow_background_collections();
}

static void stop_watching_allocations(void)
{
    for (size_t i = 0; i < GCT_BOEHM_ALLOCATOR_COUNT; i++)
        programs_targets[i] = gct_boehm_real[i];
}

static void walk_sample(void *context, struct gct_frames *frames)
{
    gct_boehm_unwind_sample(context, frames);
    gct_language_walk_sample(context, frames);
}

static void warn_if_libgc_is_newer(void)
{
    unsigned version = LIBGC(get_version)() >> 8;
    if (version > (KNOWN_MAJOR << 8 | KNOWN_MINOR))
        dprintf(STDERR_FILENO,
                "gctrail: libgc %u.%u is newer than %u.%u, the latest version that this gctrail "
                "knows. Allocations and roots that use its new functions are not recorded\n",
                version >> 8, version & 255, KNOWN_MAJOR, KNOWN_MINOR);
}

static void watch(struct gct_boehm_binding *binding, const struct gct_config *config)
{
    gct_boehm_function *targets = binding->targets;
    bool takes_snapshots = config->heap != GCT_HEAP_OFF;
    if (config->calls)
        dprintf(STDERR_FILENO, "gctrail: not recording calls: --calls works only with Mono, and "
                               "this program uses libgc\n");
    GCT_BOEHM_REPLACE(init)
    gct_boehm_watch_data_segments(targets);
    gct_boehm_watch_threads(targets, takes_snapshots);
    gct_boehm_watch_collections(targets, config);
    if (takes_snapshots) {
        gct_boehm_watch_roots(targets);
        gct_boehm_watch_displacements(targets);
        gct_boehm_watch_collection_requests(config);
    }
    if (gct_boehm_watch_code(config, stop_watching_allocations)) {
        gct_boehm_explain_pauses(targets);
        if (takes_snapshots || config->level >= GCT_LEVEL_SAMPLED)
            gct_boehm_watch_allocations(targets, config);
        else
            gct_boehm_watch_large_objects(targets);
    }
    gct_language_watch(targets);
    if (config->cpu_hz > 0) {
        gct_boehm_use_signal_stacks();
        gct_boehm_find_linked_allocators();
        gct_set_frame_walker(walk_sample);
    }
    gct_boehm_watch_teardown();
    gct_boehm_redirect_newer(targets);
    warn_if_libgc_is_newer();
}

void gct_boehm_attach(struct gct_boehm_binding *binding)
{
    if (binding->count != GCT_BOEHM_FUNCTION_COUNT) {
        gct_report_not_recording(
            "the program was linked with the stubs of another version of gctrail. Link it again "
            "with this version's libgctrail-boehm-link.a");
        return;
    }
    memcpy(gct_boehm_real, binding->real, sizeof gct_boehm_real);
    programs_targets = binding->targets;
    const struct gct_config *config = start_recorder() ? gct_config_in_force() : NULL;
    if (config)
        watch(binding, config);
}
