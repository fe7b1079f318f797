/* Starts the recorder for an adapter, and has the events that every adapter declares. */
#ifndef GCT_ADAPTERS_START_H
#define GCT_ADAPTERS_START_H

#include <gctrail/record.h>

#include <stdlib.h>

/* Variants for the roots that last only for a while, such as a thread's stack. A size limit removes
 * them with the other events of their time, whereas it keeps the built-in events for good. */
#define GCT_PASSING_REGISTER_SPEC                                                                 \
    {                                                                                             \
        .variant_of = GCT_EV_root_register,                                                       \
        .fields = "start:addr size:u64 source:u64 key:addr name:text", .timing = GCT_TIMING_PHASE \
    }
#define GCT_PASSING_UNREGISTER_SPEC                                                              \
    {                                                                                            \
        .variant_of = GCT_EV_root_unregister, .fields = "start:addr", .timing = GCT_TIMING_PHASE \
    }

/* Whoever loads an adapter wants a recording, with or without settings. */
static inline bool gct_start_adapter(const struct gct_config *defaults)
{
    const char *settings = secure_getenv(GCT_SETTINGS_VARIABLE);
    return settings && *settings ? gct_start_from_env(defaults) : gct_start(defaults);
}

#endif
