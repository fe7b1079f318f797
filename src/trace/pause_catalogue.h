/* What is known about the reasons for which a runtime pauses. It lets an analysis find the causes
 * in a trace that does not state them. A member that is zero means that nothing is known. */
#ifndef GCT_TRACE_PAUSE_CATALOGUE_H
#define GCT_TRACE_PAUSE_CATALOGUE_H

#include <gctrail/pause.h>

#include <stdbool.h>

struct gct_pause_catalogue {
    /* To unload a domain, one thread forces a major and a minor collection, stops the world between
     * `domain_unload_begin` and `domain_unload_end`, and forces another major collection. At
     * shutdown it forces only the first of these. */
    bool forces_collections_to_unload;
    /* The name of the threads that do nothing but unload a domain. */
    const char *unloading_thread;

    /* The name of the thread on which the recording tool collects when it wants a snapshot. */
    const char *snapshot_thread;
    /* The tool does so only if a major collection has passed without a snapshot. */
    bool snapshots_only_majors;
    /* Whether the major collections from the teardown on are all due to it; see teardown.h. */
    bool collects_in_teardown;

    /* Tells the cause from the innermost open call of the thread that begins a pause. It does not
     * tell large objects from others. */
    enum gct_pause_cause (*cause_of_call)(const char *method);
};

#endif
