/* What the rest of the program may know about an MLPD capture, apart from its events. A capture is
 * a file written by Mono's log profiler. Its properties survive a conversion to .gct, and the
 * numbers in them are decimal. */
#ifndef GCT_READ_MLPD_MLPD_H
#define GCT_READ_MLPD_MLPD_H

#include <gctrail/read.h>

/* The fields of the file's header. Its process id and date become the usual properties "pid" and
 * "started_unix_ns". */
#define GCT_MLPD_VERSION_KEY "mlpd_data_version"      /* every capture has it */
#define GCT_MLPD_PROFILER_KEY "mlpd_profiler_version" /* major.minor */
#define GCT_MLPD_POINTER_BYTES_KEY "mlpd_pointer_bytes"
#define GCT_MLPD_TIMER_COST_KEY "mlpd_timer_cost_ns"
#define GCT_MLPD_PORT_KEY "mlpd_port" /* 0 for none */
/* This and the next two exist from profiler version 1 on. */
#define GCT_MLPD_OPTIONS_KEY "mlpd_options"
#define GCT_MLPD_ARCHITECTURE_KEY "mlpd_architecture"
#define GCT_MLPD_SYSTEM_KEY "mlpd_system"
#define GCT_MLPD_HEADER_CLOCK_KEY "mlpd_header_clock_ns" /* on Mono's clock; from version 3 on */

/* The reading of Mono's clock that corresponds to a time_ns of 0. */
#define GCT_MLPD_ORIGIN_KEY "mlpd_origin_clock_ns"
/* The time_ns of the first buffer's time base, from which mprof-report counts. */
#define GCT_MLPD_FIRST_BUFFER_KEY "mlpd_first_buffer_ns"
/* This is set only if the capture has too many distinct stack frames, so that some stacks read as
 * 0. It is the number of frames that were kept. */
#define GCT_MLPD_FRAME_LIMIT_KEY "mlpd_frame_limit"

#define GCT_MLPD_BUFFER_HEADER_BYTES 48U
#define GCT_MLPD_TAGS 256U

struct gct_mlpd_tag_sizes {
    uint64_t count;
    uint64_t least_bytes;
    uint64_t most_bytes;
    uint64_t total_bytes;
};

/* The number of readable buffers, and the sizes of the records in them. */
struct gct_mlpd_statistics {
    uint64_t buffers;
    struct gct_mlpd_tag_sizes tags[GCT_MLPD_TAGS]; /* by an event's first byte */
};

/* Reads the whole file, without disturbing any cursor. Returns false unless the file itself is in
 * the MLPD format. */
bool gct_mlpd_read_statistics(gct_reader *reader, struct gct_mlpd_statistics *statistics);

#endif
