/* What the rest of the program may know of an MLPD capture, beyond its events. The properties
 * outlive a conversion to .gct. Numbers in them are decimal. */
#ifndef GCT_FORMAT_MLPD_MLPD_H
#define GCT_FORMAT_MLPD_MLPD_H

#include <gctrail/read.h>

/* The header's fields. Its process id and date are the usual "pid" and "started_unix_ns". */
#define GCT_MLPD_VERSION_KEY "mlpd_data_version"      /* every capture has it */
#define GCT_MLPD_PROFILER_KEY "mlpd_profiler_version" /* major.minor */
#define GCT_MLPD_POINTER_BYTES_KEY "mlpd_pointer_bytes"
#define GCT_MLPD_TIMER_COST_KEY "mlpd_timer_cost_ns"
#define GCT_MLPD_PORT_KEY "mlpd_port"       /* 0 for none */
#define GCT_MLPD_OPTIONS_KEY "mlpd_options" /* these three from profiler version 1 on */
#define GCT_MLPD_ARCHITECTURE_KEY "mlpd_architecture"
#define GCT_MLPD_SYSTEM_KEY "mlpd_system"
#define GCT_MLPD_HEADER_CLOCK_KEY "mlpd_header_clock_ns" /* on Mono's clock; from version 3 on */

/* What Mono's clock read at time_ns 0. */
#define GCT_MLPD_ORIGIN_KEY "mlpd_origin_clock_ns"
/* The time_ns of the first buffer's time base, from which mprof-report counts. */
#define GCT_MLPD_FIRST_BUFFER_KEY "mlpd_first_buffer_ns"
/* Set to the number of frames kept if there were more, so that some stacks read as 0. */
#define GCT_MLPD_FRAME_LIMIT_KEY "mlpd_frame_limit"

#define GCT_MLPD_BUFFER_HEADER_BYTES 48U
#define GCT_MLPD_TAGS 256U

/* Whether the events were logged by Mono's log profiler, whatever file holds them now. */
static inline bool gct_is_from_mlpd(const gct_reader *reader)
{
    return gct_reader_property(reader, GCT_MLPD_VERSION_KEY) != NULL;
}

struct gct_mlpd_tag_sizes {
    uint64_t count;
    uint64_t least_bytes;
    uint64_t most_bytes;
    uint64_t total_bytes;
};

/* Of the buffers that were readable. */
struct gct_mlpd_statistics {
    uint64_t buffers;
    struct gct_mlpd_tag_sizes tags[GCT_MLPD_TAGS]; /* by an event's first byte */
};

/* Reads the whole file, without disturbing a pass. False unless the file itself is MLPD. */
bool gct_mlpd_read_statistics(gct_reader *reader, struct gct_mlpd_statistics *statistics);

#endif
