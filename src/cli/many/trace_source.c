/* Opens and closes one of many traces; see trace_source.h. */
#include "cli/many/trace_source.h"

#include "read/probe.h"
#include "report/completeness.h"
#include "report/missing_names.h"
#include "runtime/runtime.h"
#include "trace/times.h"

#include <unistd.h>

void gct_trace_source_clear(struct gct_trace_source *source)
{
    gct_reader_close(source->kept_reader);
    g_free(source->problem);
    g_free(source->damage);
}

void gct_forget_analysis(struct gct_trace_source *source)
{
    g_clear_pointer(&source->damage, g_free);
    if (source->state != GCT_SOURCE_IS_LEFT_OUT)
        return;
    source->state = GCT_SOURCE_IS_USABLE;
    g_clear_pointer(&source->problem, g_free);
}

/* A file that cannot be read may be a trace, so it gets an error and is not quietly ignored. */
bool gct_is_other_file(const struct gct_listed_file *file)
{
    if (file->must_be_trace)
        return false;
    enum gct_file_kind kind = gct_probe_file(file->path);
    return kind == GCT_FILE_IS_OTHER ||
           (kind == GCT_FILE_MAY_HOLD_TRACE && access(file->path, R_OK) == 0);
}

static gct_reader *open_reader(struct gct_trace_source *source, const gct_analysis *options)
{
    if (source->state != GCT_SOURCE_IS_USABLE)
        return NULL;
    if (source->kept_reader)
        return source->kept_reader;
    if (!*source->id && gct_is_other_file(source->file)) {
        source->state = GCT_SOURCE_IS_NO_TRACE;
        return NULL;
    }
    enum gct_cause cause = GCT_OK;
    gct_reader *reader =
        gct_try_to_open_trace(source->file->path, &options->choice, (struct gct_read_options){0},
                              &cause, &source->problem);
    if (!reader)
        source->state = cause == GCT_ERR_OPTION ? GCT_SOURCE_IS_REFUSED : GCT_SOURCE_IS_UNUSABLE;
    if (source->file->is_stream)
        source->kept_reader = reader;
    return reader;
}

static void close_reader(struct gct_trace_source *source, gct_reader *reader)
{
    if (!source->damage)
        source->damage = gct_describe_damage(reader);
    if (reader != source->kept_reader)
        gct_reader_close(reader);
}

static struct gct_identity identify(struct gct_trace_source *source,
                                    const struct gct_context *context)
{
    struct gct_identity identity = gct_identity_of(context);
    g_strlcpy(source->id, identity.id, sizeof source->id);
    return identity;
}

void gct_identify_source(struct gct_trace_source *source, const gct_analysis *options,
                         bool examines)
{
    gct_reader *reader = open_reader(source, options);
    if (!reader)
        return;
    struct gct_context context = gct_context_of(reader);
    struct gct_identity identity = identify(source, &context);
    source->copy.path = source->file->path;
    if (examines)
        gct_copy_examine(&source->copy, &context, &identity);
    close_reader(source, reader);
}

/* The options belong to the command's own analysis, and the reader to the source. */
static void close_analysis(struct gct_trace_source *source, gct_analysis *one)
{
    gct_reader *reader = g_steal_pointer(&one->context.reader);
    gct_analysis_detach(one);
    close_reader(source, reader);
}

struct gct_process *gct_begin_source(struct gct_trace_source *source, const gct_analysis *options,
                                     gct_analysis *one)
{
    gct_reader *reader = open_reader(source, options);
    if (!reader)
        return NULL;
    struct gct_context whole = gct_context_of(reader);
    struct gct_identity identity = identify(source, &whole);
    *one = *options;
    one->path = source->file->path;
    gct_narrow_to_stretch(&source->copy, &one->context.scope);
    enum gct_scope_fit fit = gct_analysis_attach(one, reader);
    if (fit == GCT_SCOPE_FITS)
        return gct_process_new(&one->context, &identity, source->file->path);
    static const char *const reasons[] = {
        [GCT_LACKS_CLOCK] = "it has no times",
        [GCT_LACKS_THREADS] = "SGen does not say which thread wrote an entry",
        [GCT_LACKS_NAMED_THREADS] = "it has no thread that --thread names"};
    source->problem = g_strdup(reasons[fit]);
    source->state = GCT_SOURCE_IS_LEFT_OUT;
    close_analysis(source, one);
    return NULL;
}

static uint64_t duration_of_stretch(const struct gct_context *context, const struct gct_copy *copy)
{
    const struct gct_trace_info *info = gct_reader_info(context->reader);
    uint64_t end_ns =
        copy->later ? gct_time_of_entry(context, copy->later->first_entry) : info->end_ns;
    return gct_time_between(info->start_ns, end_ns);
}

/* What a stretch lacks at its ends is no loss if another copy has it. */
static struct gct_completeness beside_other_copies(struct gct_completeness completeness,
                                                   const struct gct_copy *copy)
{
    if (copy->later)
        completeness.ending = GCT_ENDING_CLOSED;
    /* A recording that still runs may have lost more of its start since it was examined. */
    if (copy->earlier && copy->earlier->end_entry >= copy->first_entry &&
        completeness.first_kept_entry == copy->first_entry)
        completeness.first_kept_entry = 0;
    return completeness;
}

struct gct_result *gct_end_source(struct gct_trace_source *source, gct_analysis *one,
                                  struct gct_completeness completeness, struct gct_process *process)
{
    process->duration_ns = duration_of_stretch(&one->context, &source->copy);
    process->completeness = completeness;
    completeness = beside_other_copies(completeness, &source->copy);
    gct_analysis_note_empty_scope(one);
    gct_add_completeness_notices(&one->context, &completeness, one->result);
    gct_add_missing_names_notice(&one->context, one->result);
    struct gct_result *notices = gct_result_new();
    gct_copy_notices(notices, one->result);
    close_analysis(source, one);
    return notices;
}
