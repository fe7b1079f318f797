/* Opens a .gct file. index.c finds out what it holds, and pass.c reads the events. */
#include "read/format.h"
#include "read/gct/index.h"

#include <unistd.h>

static void close_native(void *state)
{
    struct gct_native_file *file = state;
    if (file->recovered_fd >= 0)
        close(file->recovered_fd);
    gct_header_clear(&file->header);
    g_free(file);
}

static void *open_native(struct gct_trace *trace, struct gct_error *error)
{
    g_autofree struct gct_native_file *file = g_new0(struct gct_native_file, 1);
    file->trace = trace;
    file->recovered_fd = -1;
    if (!gct_header_read(&file->header, trace, error)) {
        gct_header_clear(&file->header);
        return NULL;
    }
    trace->is_followed = trace->reading == GCT_READING_FOLLOWING &&
                         gct_ending_of(&file->header) == GCT_ENDING_RECORDING;
    if (trace->is_followed)
        gct_index_nothing(file);
    else
        gct_index_file(file);
    return g_steal_pointer(&file);
}

const struct gct_format gct_native_format = {.probe = gct_header_recognises,
                                             .open = open_native,
                                             .close = close_native,
                                             .begin_pass = gct_native_begin_pass,
                                             .read = gct_native_read,
                                             .free_pass = gct_native_free_pass,
                                             .is_sparse = true};
