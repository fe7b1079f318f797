#include "format/mlpd/header.h"

#include "format/mlpd/mlpd.h"
#include "format/mlpd/processor.h"

#include <inttypes.h>
#include <string.h>

#define FIRST_VERSION 11U
#define LAST_VERSION 17U
#define LAST_MAJOR 3U
#define MAX_TEXT_BYTES 65536U
#define NS_PER_MS 1000000U

struct source {
    struct gct_trace *trace;
    uint64_t offset;
    struct gct_error problem; /* the first one */
};

static void complain(struct source *source, enum gct_cause cause, uint64_t offset)
{
    if (source->problem.cause == GCT_OK)
        gct_fail_at(&source->problem, cause, offset);
}

static void take_bytes(struct source *source, void *bytes, size_t length)
{
    if (gct_input_read(&source->trace->input, bytes, length, source->offset) < length)
        complain(source, GCT_ERR_TRUNCATED, source->trace->input.size);
    source->offset += length;
}

static uint64_t take_number(struct source *source, size_t bytes)
{
    uint64_t number = 0;
    take_bytes(source, &number, bytes);
    return GUINT64_FROM_LE(number);
}

static void take_text(struct source *source, const char *key)
{
    uint64_t offset = source->offset;
    size_t length = (size_t)take_number(source, sizeof(uint32_t));
    if (length > MAX_TEXT_BYTES) {
        complain(source, GCT_ERR_HEADER, offset);
        return;
    }
    char *text = g_malloc0(length + 1);
    take_bytes(source, text, length);
    if (strlen(text) + 1 < length)
        complain(source, GCT_ERR_HEADER, offset);
    gct_trace_set_property(source->trace, key, text);
}

void gct_mlpd_set_number(struct gct_trace *trace, const char *key, uint64_t number)
{
    gct_trace_set_property(trace, key, g_strdup_printf("%" PRIu64, number));
}

bool gct_mlpd_recognises(const uint8_t *head, size_t length)
{
    return length >= GCT_MLPD_MAGIC_BYTES &&
           memcmp(head, GCT_MLPD_FILE_MAGIC, GCT_MLPD_MAGIC_BYTES) == 0;
}

bool gct_mlpd_read_header(struct gct_trace *trace, struct gct_mlpd_layout *layout,
                          struct gct_error *error)
{
    struct source source = {.trace = trace, .offset = GCT_MLPD_MAGIC_BYTES};
    unsigned major = (unsigned)take_number(&source, 1);
    unsigned minor = (unsigned)take_number(&source, 1);
    unsigned version = (unsigned)take_number(&source, 1);
    if (major > LAST_MAJOR || version < FIRST_VERSION || version > LAST_VERSION)
        complain(&source, GCT_ERR_VERSION, 0);
    uint64_t pointer_bytes = take_number(&source, 1);
    if (pointer_bytes != 4 && pointer_bytes != 8)
        complain(&source, GCT_ERR_HEADER, source.offset - 1);
    gct_trace_set_property(trace, GCT_MLPD_PROFILER_KEY, g_strdup_printf("%u.%u", major, minor));
    gct_mlpd_set_number(trace, GCT_MLPD_VERSION_KEY, version);
    gct_mlpd_set_number(trace, GCT_MLPD_POINTER_BYTES_KEY, pointer_bytes);

    gct_mlpd_set_number(trace, "started_unix_ns", take_number(&source, 8) * NS_PER_MS);
    if (major >= 3)
        gct_mlpd_set_number(trace, GCT_MLPD_HEADER_CLOCK_KEY, take_number(&source, 8));
    gct_mlpd_set_number(trace, GCT_MLPD_TIMER_COST_KEY, take_number(&source, 4));
    uint64_t flags = take_number(&source, 4);
    if (flags != 0)
        complain(&source, GCT_ERR_HEADER, source.offset - 4);
    gct_mlpd_set_number(trace, "pid", take_number(&source, 4));
    gct_mlpd_set_number(trace, GCT_MLPD_PORT_KEY, take_number(&source, 2));
    if (major == 0) {
        take_number(&source, 2);
    } else {
        take_text(&source, GCT_MLPD_OPTIONS_KEY);
        take_text(&source, GCT_MLPD_ARCHITECTURE_KEY);
        take_text(&source, GCT_MLPD_SYSTEM_KEY);
    }
    *layout = (struct gct_mlpd_layout){.version = version,
                                       .pointer_mask = pointer_bytes == 4 ? UINT32_MAX : UINT64_MAX,
                                       .header_bytes = source.offset,
                                       .uses_vectors = gct_mlpd_processor_suits_vectors()};
    *error = source.problem;
    return error->cause == GCT_OK;
}
