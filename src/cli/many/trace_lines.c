/* The lines of one trace go straight to the output. Those of several wait in temporary files,
 * because they may not fit in memory, and because a trace may turn out to be a copy of another. */
#include "cli/many/trace_lines.h"

#include "cli/many/many_traces.h"
#include "cli/output_file.h"
#include "read/scratch.h"

#include <errno.h>
#include <unistd.h>

#define COPY_BYTES 16384U

struct destination {
    const struct gct_line_writer *writer;
    FILE *file;
    bool *is_written; /* is set once the file has been given every line */
    int *spool_error;
};

/* A temporary file of lines. After an error it stays as it is. */
struct spool {
    const struct destination *destination;
    FILE *file;
    int error;
};

static void *new_spool(const void *destination)
{
    struct spool *spool = g_new0(struct spool, 1);
    spool->destination = destination;
    int fd = gct_scratch_file();
    spool->file = fd >= 0 ? fdopen(fd, "w+") : NULL;
    spool->error = spool->file ? 0 : errno;
    if (fd >= 0 && !spool->file)
        close(fd);
    return spool;
}

static void free_spool(void *data)
{
    struct spool *spool = data;
    if (spool->file)
        (void)fclose(spool->file);
    g_free(spool);
}

static void check_spool(struct spool *spool)
{
    if (!spool->error && (fflush(spool->file) != 0 || ferror(spool->file)))
        spool->error = errno ? errno : EIO;
}

/* Returns the spool's error. The caller checks `to`. */
static int copy_spool(struct spool *spool, FILE *to)
{
    char bytes[COPY_BYTES];
    if (spool->error)
        return spool->error;
    if (fseek(spool->file, 0, SEEK_SET) != 0)
        return errno;
    for (size_t count = 0; (count = fread(bytes, 1, sizeof bytes, spool->file)) > 0;)
        if (fwrite(bytes, 1, count, to) < count)
            break;
    return ferror(spool->file) ? EIO : 0;
}

static void *spool_lines(gct_analysis *one, const void *options,
                         struct gct_completeness *completeness)
{
    struct spool *spool = new_spool(options);
    const struct gct_line_writer *writer = spool->destination->writer;
    if (!spool->error)
        writer->write_lines(one, writer->state, spool->file);
    check_spool(spool);
    *completeness = gct_completeness_of(&one->context);
    return spool;
}

static void append_spool(void *data, const struct gct_process *process, void *part)
{
    (void)process;
    struct spool *total = data;
    if (!total->error)
        total->error = copy_spool(part, total->file);
    check_spool(total);
}

static void write_total(void *data, const GPtrArray *processes, gct_analysis *analysis)
{
    (void)processes;
    (void)analysis;
    struct spool *total = data;
    const struct destination *destination = total->destination;
    if (!total->error)
        destination->writer->write_header(destination->writer->state, destination->file);
    *destination->spool_error = copy_spool(total, destination->file);
    *destination->is_written = *destination->spool_error == 0;
}

static int write_many(gct_analysis *analysis, const struct gct_line_writer *writer, FILE *file)
{
    static const struct gct_merger merger = {.analyse = spool_lines,
                                             .new_total = new_spool,
                                             .add = append_spool,
                                             .report = write_total,
                                             .free = free_spool};
    bool is_written = false;
    int spool_error = 0;
    int status = gct_merge_traces(analysis, &merger,
                                  &(struct destination){writer, file, &is_written, &spool_error});
    if (spool_error)
        gct_tell("cannot keep the rows in a temporary file (TMPDIR says where): %s",
                 g_strerror(spool_error));
    if (file != stdout && !is_written)
        gct_output_file_discard(file);
    return is_written && (file == stdout || gct_output_file_end(file, 0)) ? status
                                                                          : GCT_EXIT_UNUSABLE;
}

int gct_write_lines_of_traces(gct_analysis *analysis, const struct gct_line_writer *writer,
                              const char *output)
{
    bool is_merged = gct_analysis_is_merged(analysis);
    if (!is_merged && !gct_analysis_open(analysis))
        return GCT_EXIT_UNUSABLE;
    FILE *file = output ? gct_output_file_begin(output, analysis->context.reader) : stdout;
    if (!file)
        return GCT_EXIT_UNUSABLE;
    if (is_merged)
        return write_many(analysis, writer, file);
    writer->write_header(writer->state, file);
    writer->write_lines(analysis, writer->state, file);
    if (file != stdout && !gct_output_file_end(file, 0))
        return GCT_EXIT_UNUSABLE;
    return gct_analysis_show(analysis, gct_completeness_of(&analysis->context), GCT_EXIT_DONE);
}
