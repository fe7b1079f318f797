/* Starts the recorder for an adapter. */
#ifndef GCT_ADAPTERS_START_H
#define GCT_ADAPTERS_START_H

#include <gctrail/record.h>

#include <stdlib.h>

/* Whoever loads an adapter wants a recording, with or without settings. */
static inline bool gct_start_adapter(const struct gct_config *defaults)
{
    const char *settings = secure_getenv(GCT_SETTINGS_VARIABLE);
    return settings && *settings ? gct_start_from_env(defaults) : gct_start(defaults);
}

#endif
