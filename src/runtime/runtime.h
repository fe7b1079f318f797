/* What gctrail knows about particular runtimes and recording tools. Each has one file in this
 * folder, which turns that knowledge into the traits of trace/traits.h. */
#ifndef GCT_RUNTIME_RUNTIME_H
#define GCT_RUNTIME_RUNTIME_H

#include "trace/context.h"

/* The tool that logged a trace's events, whatever file format holds them now. */
enum gct_source {
    GCT_SOURCE_RECORDER,     /* gctrail's own */
    GCT_SOURCE_LOG_PROFILER, /* Mono's log profiler */
    GCT_SOURCE_SGEN,         /* SGen's binary protocol, or the same calls in <gctrail/sgen.h> */
    GCT_SOURCES
};

enum gct_source gct_source_of(const gct_reader *reader);

/* Returns a context for the whole trace, with its traits filled in and without names. */
struct gct_context gct_context_of(gct_reader *reader);

/* Call this once for each instalment of a growing trace, before any pass over it. It brings the
 * traits up to date, and then the names, which it creates if the context has none. */
enum gct_names_change gct_context_update(struct gct_context *context);

#endif
