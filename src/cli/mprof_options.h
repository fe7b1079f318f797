/* The command line of Mono's mprof-report. */
#ifndef GCT_CLI_MPROF_OPTIONS_H
#define GCT_CLI_MPROF_OPTIONS_H

#include "cli/command.h"
#include "present/mprof/mprof.h"

typedef struct {
    char **paths;
    char *output;
    char *coverage_output;
    struct gct_mprof_options options;
    GPtrArray *sections; /* of struct gct_mprof_section */
    struct gct_tracking_query query;
    char *type_part;
    bool tracks;
    bool debugs;
    size_t max_frames;
    bool has_thread;
    uint64_t thread;
    bool has_times;
    uint64_t from_ns;
    uint64_t to_ns;
} gct_mprof_request;

/* False after a message. */
bool gct_mprof_parse(gct_mprof_request *request, const struct gct_command *command,
                     char **arguments);

void gct_mprof_request_clear(gct_mprof_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_mprof_request, gct_mprof_request_clear)

#endif
