/* Parses the header of an MLPD file into a layout and properties. */
#include "read/mlpd/header.h"

#include "read/mlpd/mlpd.h"
#include "read/mlpd/processor.h"

#include <inttypes.h>
#include <string.h>

#define FIRST_VERSION 11U
#define LAST_VERSION 17U
#define LAST_MAJOR 3U
#define MAX_TEXT_BYTES 65536U
#define NS_PER_MS 1000000U

struct parser {
    struct gct_trace *trace;
    uint64_t offset;
    struct gct_error problem; /* the first problem that was found */
};

static void note_problem(struct parser *parser, enum gct_cause cause, uint64_t offset)
{
    if (parser->problem.cause == GCT_OK)
        gct_fail_at(&parser->problem, cause, offset);
}

static void take_bytes(struct parser *parser, void *bytes, size_t length)
{
    if (gct_input_read(&parser->trace->input, bytes, length, parser->offset) < length)
        note_problem(parser, GCT_ERR_TRUNCATED, parser->trace->input.size);
    parser->offset += length;
}

static uint64_t take_number(struct parser *parser, size_t bytes)
{
    uint64_t number = 0;
    take_bytes(parser, &number, bytes);
    return GUINT64_FROM_LE(number);
}

static void take_text(struct parser *parser, const char *key)
{
    uint64_t offset = parser->offset;
    size_t length = (size_t)take_number(parser, sizeof(uint32_t));
    if (length > MAX_TEXT_BYTES) {
        note_problem(parser, GCT_ERR_HEADER, offset);
        return;
    }
    char *text = g_malloc0(length + 1);
    take_bytes(parser, text, length);
    if (strlen(text) + 1 < length)
        note_problem(parser, GCT_ERR_HEADER, offset);
    gct_trace_set_property(parser->trace, key, text);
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
    struct parser parser = {.trace = trace, .offset = GCT_MLPD_MAGIC_BYTES};
    unsigned major = (unsigned)take_number(&parser, 1);
    unsigned minor = (unsigned)take_number(&parser, 1);
    unsigned version = (unsigned)take_number(&parser, 1);
    if (major > LAST_MAJOR || version < FIRST_VERSION || version > LAST_VERSION)
        note_problem(&parser, GCT_ERR_VERSION, 0);
    uint64_t pointer_bytes = take_number(&parser, 1);
    if (pointer_bytes != 4 && pointer_bytes != 8)
        note_problem(&parser, GCT_ERR_HEADER, parser.offset - 1);
    gct_trace_set_property(trace, GCT_MLPD_PROFILER_KEY, g_strdup_printf("%u.%u", major, minor));
    gct_mlpd_set_number(trace, GCT_MLPD_VERSION_KEY, version);
    gct_mlpd_set_number(trace, GCT_MLPD_POINTER_BYTES_KEY, pointer_bytes);

    gct_mlpd_set_number(trace, "started_unix_ns", take_number(&parser, 8) * NS_PER_MS);
    if (major >= 3)
        gct_mlpd_set_number(trace, GCT_MLPD_HEADER_CLOCK_KEY, take_number(&parser, 8));
    gct_mlpd_set_number(trace, GCT_MLPD_TIMER_COST_KEY, take_number(&parser, 4));
    uint64_t flags = take_number(&parser, 4);
    if (flags != 0)
        note_problem(&parser, GCT_ERR_HEADER, parser.offset - 4);
    gct_mlpd_set_number(trace, "pid", take_number(&parser, 4));
    gct_mlpd_set_number(trace, GCT_MLPD_PORT_KEY, take_number(&parser, 2));
    if (major == 0) {
        take_number(&parser, 2);
    } else {
        take_text(&parser, GCT_MLPD_OPTIONS_KEY);
        take_text(&parser, GCT_MLPD_ARCHITECTURE_KEY);
        take_text(&parser, GCT_MLPD_SYSTEM_KEY);
    }
    *layout = (struct gct_mlpd_layout){.version = version,
                                       .pointer_mask = pointer_bytes == 4 ? UINT32_MAX : UINT64_MAX,
                                       .header_bytes = parser.offset,
                                       .uses_vectors = gct_mlpd_processor_suits_vectors()};
    *error = parser.problem;
    return error->cause == GCT_OK;
}
