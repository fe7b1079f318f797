/* Asks each format in turn whether it recognises the start of a file. */
#include "read/probe.h"

#include "read/archive.h"
#include "read/sgen/header.h"

#include <errno.h>
#include <string.h>

#define AS_POINTER(name) &gct_##name##_format,
static const struct gct_format *const formats[] = {GCT_FORMATS(AS_POINTER)};

struct probe {
    uint8_t head[GCT_PROBE_BYTES];
    size_t length;
    const struct gct_format *format;
    const char *archive; /* if the file is an archive instead, the advice on unpacking it */
};

static void run_probes(struct gct_trace *trace, struct probe *probe)
{
    probe->length = gct_input_read(&trace->input, probe->head, sizeof probe->head, 0);
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(formats) && !formats[i]->probe(probe->head, probe->length))
        i++;
    probe->format = formats[i];
    probe->archive = formats[i]->confirm ? gct_describe_archive(probe->head, probe->length) : NULL;
}

const struct gct_format *gct_probe_format(struct gct_trace *trace, struct gct_error *error)
{
    struct probe probe;
    run_probes(trace, &probe);
    if (gct_trace_bytes(trace) == 0) {
        if (!gct_damage_get(&trace->damage, 0, error))
            gct_fail_at(error, GCT_ERR_EMPTY, 0);
    } else if (probe.archive) {
        gct_trace_refuse(trace, GCT_ERR_NOT_A_TRACE, probe.archive, error);
    } else if (!probe.format->has_pieces &&
               g_hash_table_contains(trace->properties, GCT_PIECES_KEY)) {
        /* The files FILE.N are separate traces, with process ids in their names. */
        gct_fail_os(error, GCT_ERR_IO, ENOENT);
    } else {
        return probe.format;
    }
    return NULL;
}

/* When the user opens a doubtful file, the reader accepts it, because the user has called it a
 * trace. Nobody has said so here, and an export may by chance begin like a damaged trace. */
static enum gct_file_kind kind_of(struct gct_trace *trace)
{
    struct probe probe;
    run_probes(trace, &probe);
    if (probe.length == 0)
        return gct_damage_count(&trace->damage) > 0 ? GCT_FILE_MAY_HOLD_TRACE : GCT_FILE_IS_OTHER;
    if (probe.archive)
        return GCT_FILE_MAY_HOLD_TRACE;
    return !probe.format->confirm || probe.format->confirm(trace, probe.head, probe.length)
               ? GCT_FILE_IS_TRACE
               : GCT_FILE_IS_OTHER;
}

enum gct_file_kind gct_probe_file(const char *path)
{
    g_autofree struct gct_trace *trace = g_new0(struct gct_trace, 1);
    struct gct_error error;
    enum gct_file_kind kind =
        gct_trace_open(trace, path, &error) ? kind_of(trace) : GCT_FILE_MAY_HOLD_TRACE;
    gct_trace_close(trace);
    return kind;
}

static bool may_be_piece(const char *path, bool may_have_header)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autofree struct gct_trace *trace = g_new0(struct gct_trace, 1);
    struct gct_error error;
    bool may_be = gct_trace_open(trace, path, &error);
    if (may_be) {
        struct probe probe;
        run_probes(trace, &probe);
        /* Rotated logs have the same kind of names. */
        bool is_text = probe.length > 0 && !memchr(probe.head, 0, probe.length);
        may_be = probe.format->has_pieces && !probe.archive && !is_text &&
                 (may_have_header || !gct_sgen_looks_like_header(probe.head, probe.length));
    }
    gct_trace_close(trace);
    return may_be;
}

bool gct_may_be_first_piece(const char *path)
{
    return may_be_piece(path, true);
}

bool gct_may_be_later_piece(const char *path)
{
    return may_be_piece(path, false);
}
