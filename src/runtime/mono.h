/* What gctrail knows about the Mono runtime, whichever tool recorded it. */
#ifndef GCT_RUNTIME_MONO_H
#define GCT_RUNTIME_MONO_H

#include "trace/root_catalogue.h"
#include "trace/traits.h"

/* The values of a counter's `value_kind` that can be times, from Mono's mono-counters.h. */
enum { GCT_MONO_COUNTER_LONG = 3, GCT_MONO_COUNTER_ULONG = 4, GCT_MONO_COUNTER_INTERVAL = 7 };

extern const struct gct_root_knowledge gct_mono_roots;

/* Adds what is known about Mono's counters and precompiled modules. Every trace gets these traits,
 * because Mono's numbering of counters is the only one, and no other runtime's modules match.
 * A trace of Mono also gets what is known about its roots. */
void gct_add_mono_traits(const gct_reader *reader, struct gct_traits *traits);

#endif
