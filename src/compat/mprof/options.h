/* The command line of mprof-report. It takes the options of Mono's tool. */
#ifndef GCT_COMPAT_MPROF_OPTIONS_H
#define GCT_COMPAT_MPROF_OPTIONS_H

#include "cli/command.h"
#include "compat/mprof/tracking.h"

/* The results that a section needs. */
enum gct_mprof_need {
    GCT_MPROF_ALLOCATIONS = 1,
    GCT_MPROF_CALLS = 2,
    GCT_MPROF_CPU = 4,
    GCT_MPROF_RUNTIME = 8,
    GCT_MPROF_PAUSES = 16,
    GCT_MPROF_SNAPSHOTS = 32
};

struct gct_mprof_section {
    const char *name;
    bool is_default;
    unsigned needs; /* a set of enum gct_mprof_need */
    void (*print)(struct gct_mprof *mprof);
};

typedef struct {
    char **paths;
    char *output;
    char *coverage_output;
    struct gct_mprof_options options;
    GPtrArray *sections; /* of struct gct_mprof_section */
    struct gct_tracking_query query;
    bool tracks; /* --track or --find was given, so no sections are printed */
    bool lists_events;
    bool has_thread;
    uint64_t thread;
    bool has_times;
    uint64_t from_ns; /* this and `to_ns` count from the time that is printed as 0 */
    uint64_t to_ns;
} gct_mprof_request;

/* Prints a message and returns false if the arguments are not valid. */
bool gct_mprof_parse(gct_mprof_request *request, const struct gct_command *command,
                     char **arguments);

void gct_mprof_request_clear(gct_mprof_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_mprof_request, gct_mprof_request_clear)

#endif
