/* Reads the files of Mono's log profiler. capture.h has the design. */
#include "format/mlpd/mlpd.h"
#include "format/mlpd/pass.h"

struct mlpd {
    struct gct_mlpd_capture *capture;
    struct gct_mlpd_pass *pass;
};

static void *open_mlpd(struct gct_trace *trace, struct gct_error *error)
{
    struct gct_mlpd_capture *capture = gct_mlpd_open_capture(trace, error);
    if (!capture)
        return NULL;
    struct mlpd *mlpd = g_new(struct mlpd, 1);
    *mlpd = (struct mlpd){capture, gct_mlpd_pass_new(capture)};
    return mlpd;
}

static void close_mlpd(void *state)
{
    struct mlpd *mlpd = state;
    gct_mlpd_pass_free(mlpd->pass);
    gct_mlpd_close_capture(mlpd->capture);
    g_free(mlpd);
}

static void rewind_mlpd(void *state, const gct_filter *filter)
{
    gct_mlpd_pass_rewind(((struct mlpd *)state)->pass, filter);
}

static void read_mlpd(void *state, struct gct_batch *batch)
{
    gct_mlpd_pass_read(((struct mlpd *)state)->pass, batch);
}

const struct gct_format gct_mlpd_format = {.open = open_mlpd,
                                           .rewind = rewind_mlpd,
                                           .read = read_mlpd,
                                           .close = close_mlpd,
                                           .reads_ahead = true};

static void add_size(void *context, const struct gct_mlpd_record *record, size_t length)
{
    struct gct_mlpd_statistics *statistics = context;
    if (record->tag == GCT_MLPD_HEADER_TAG) {
        statistics->buffers++;
        return;
    }
    struct gct_mlpd_tag_sizes *sizes = &statistics->tags[record->tag];
    sizes->least_bytes = sizes->count++ == 0 ? length : MIN(sizes->least_bytes, length);
    sizes->most_bytes = MAX(sizes->most_bytes, length);
    sizes->total_bytes += length;
}

bool gct_mlpd_read_statistics(gct_reader *reader, struct gct_mlpd_statistics *statistics)
{
    const struct mlpd *mlpd = gct_reader_state(reader, &gct_mlpd_format);
    *statistics = (struct gct_mlpd_statistics){0};
    for (guint i = 0; mlpd && i < mlpd->capture->buffers->len; i++) {
        const struct gct_mlpd_buffer *buffer = gct_mlpd_buffer_at(mlpd->capture, i);
        if (buffer->is_lost)
            continue;
        statistics->buffers++;
        gct_mlpd_visit_records(mlpd->capture, buffer, add_size, statistics);
    }
    return mlpd != NULL;
}
