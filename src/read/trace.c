/* Opens the file or the pieces of a trace, and holds what its format has found out. */
#include "read/trace.h"

#include "event/vocabulary.h"
#include "read/pieces.h"

#include <errno.h>

#define PIECES_KEPT_BY_MONO 2

struct gct_input *gct_trace_piece(struct gct_trace *trace, size_t index)
{
    if (index == 0)
        return &trace->input;
    return index <= trace->later_piece_count ? &trace->later_pieces[index - 1] : NULL;
}

uint64_t gct_trace_bytes(const struct gct_trace *trace)
{
    uint64_t bytes = trace->input.size;
    for (size_t i = 0; i < trace->later_piece_count; i++)
        bytes += trace->later_pieces[i].size;
    return bytes;
}

void gct_trace_set_property(struct gct_trace *trace, const char *key, char *value)
{
    g_hash_table_insert(trace->properties, g_strdup(key), value);
}

void gct_trace_declare(struct gct_trace *trace, unsigned kind, unsigned fields)
{
    struct gct_event_type *type = &trace->schemas[kind].type;
    type->in_trace = true;
    type->fields_in_trace |= fields & ((1U << type->field_count) - 1);
}

bool gct_trace_refuse(const struct gct_trace *trace, enum gct_cause cause, const char *choices,
                      struct gct_error *error)
{
    if (trace->options.choices)
        g_strlcpy(trace->options.choices, choices, trace->options.choices_size);
    return gct_fail_at(error, cause, 0);
}

/* Whether some pieces are left over from an earlier run. A short run overwrites the first pieces of
 * a longer one, and leaves the later ones in place. One second of difference is allowed, since the
 * pieces may have been copied in another order. */
static bool has_leftovers(struct gct_trace *trace)
{
    for (size_t i = 0; i < trace->later_piece_count; i++)
        if (gct_trace_piece(trace, i + 1)->original.st_mtime + 1 <
            gct_trace_piece(trace, i)->original.st_mtime)
            return true;
    return false;
}

static bool open_pieces(struct gct_trace *trace, const char *base, struct gct_error *error)
{
    bool consecutive = false;
    g_autoptr(GPtrArray) paths = gct_find_pieces(base, &consecutive);
    guint count = paths->len;
    if (count == 0)
        return false;
    g_ptr_array_add(paths, NULL);
    char *list = g_strjoinv(", ", (char **)paths->pdata);
    gct_trace_set_property(trace, GCT_PIECES_KEY, list);
    if (!consecutive)
        return gct_trace_refuse(trace, GCT_ERR_PIECES, list, error);
    if (count > PIECES_KEPT_BY_MONO)
        gct_trace_set_property(trace, GCT_SURPLUS_PIECES_KEY, g_strdup("yes"));
    trace->later_pieces = g_new(struct gct_input, count - 1);
    for (guint i = 0; i < count; i++) {
        trace->later_piece_count = i;
        struct gct_input *piece = gct_trace_piece(trace, i);
        if (!gct_input_open(piece, paths->pdata[i], &trace->damage, error) ||
            !gct_input_complete(piece, error))
            return false;
    }
    return count <= PIECES_KEPT_BY_MONO || !has_leftovers(trace) ||
           gct_trace_refuse(trace, GCT_ERR_PIECES, list, error);
}

bool gct_trace_open(struct gct_trace *trace, const char *path, struct gct_error *error)
{
    trace->properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (unsigned kind = 0; kind < GCT_BUILT_IN_LIMIT; kind++)
        gct_built_in_schema(kind, &trace->schemas[kind]);
    pthread_mutex_init(&trace->damage.lock, NULL);
    return gct_input_open(&trace->input, path, &trace->damage, error) ||
           (error->cause == GCT_ERR_IO && error->os_errno == ENOENT &&
            open_pieces(trace, path, error));
}

void gct_trace_close(struct gct_trace *trace)
{
    for (size_t i = 0; i <= trace->later_piece_count; i++)
        gct_input_close(gct_trace_piece(trace, i));
    g_free(trace->later_pieces);
    g_hash_table_unref(trace->properties);
}
