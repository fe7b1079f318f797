/* Starts the recorder for an adapter, and defines the events that all adapters declare. */
#ifndef GCT_ADAPTERS_START_H
#define GCT_ADAPTERS_START_H

#include <gctrail/record.h>

#include <stdlib.h>

/* A transient root range is one that lasts only for a while, such as a thread's stack. A size limit
 * never removes the built-in events `root_register` and `root_unregister`, so such ranges would
 * fill the trace. The limit removes these variants along with the other events of their time. */
#define GCT_TRANSIENT_REGISTER_SPEC                                                               \
    {                                                                                             \
        .variant_of = GCT_EV_root_register,                                                       \
        .fields = "start:addr size:u64 source:u64 key:addr name:text", .timing = GCT_TIMING_PHASE \
    }
#define GCT_TRANSIENT_UNREGISTER_SPEC                                                            \
    {                                                                                            \
        .variant_of = GCT_EV_root_unregister, .fields = "start:addr", .timing = GCT_TIMING_PHASE \
    }

/* Starts recording even if the variable GCTRAIL is not set, because loading an adapter is itself a
 * request to record. */
static inline bool gct_start_adapter(const struct gct_config *defaults)
{
    const char *settings = secure_getenv(GCT_SETTINGS_VARIABLE);
    return settings && *settings ? gct_start_from_env(defaults) : gct_start(defaults);
}

#endif
