/* Turns the reader's errors and its list of damage into messages. */
#include "cli/open_trace.h"

#include "cli/output_file.h"
#include "read/sgen/variant.h"
#include "report/completeness.h"
#include "report/notice.h"
#include "runtime/runtime.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define MAX_DAMAGE_LINES 10
#define MAX_CHOICES_BYTES 2048

static const char *shown_path(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static char *describe(const struct gct_error *error)
{
    return g_strconcat(gct_cause_text(error->cause), error->os_errno ? ": " : NULL,
                       strerror(error->os_errno), NULL);
}

void gct_trace_choice_clear(struct gct_trace_choice *choice)
{
    g_clear_pointer(&choice->dialect, g_free);
    g_clear_pointer(&choice->layout, g_free);
}

static void explain(const char *path, const struct gct_error *error, const char *choices)
{
    g_autofree char *cause = describe(error);
    if (error->cause == GCT_ERR_AMBIGUOUS)
        gct_tell("%s: %s: %s; choose with --dialect and --layout", shown_path(path), cause,
                 choices);
    else if (error->cause == GCT_ERR_PIECES)
        gct_tell("%s: %s: %s; name one of them", shown_path(path), cause, choices);
    else if (error->cause == GCT_ERR_NOT_A_TRACE && *choices)
        gct_tell("%s: %s", shown_path(path), choices);
    else if (error->offset > 0)
        gct_tell("%s: %s, at offset %" PRIu64, shown_path(path), cause, error->offset);
    else
        gct_tell("%s: %s", shown_path(path), cause);
}

gct_reader *gct_open_trace_or_nothing(const char *path, const struct gct_trace_choice *choice,
                                      struct gct_read_options options, enum gct_cause *cause)
{
    struct gct_sgen_variant constraint;
    const char *problem = gct_sgen_parse_constraint(choice->dialect, choice->layout, &constraint);
    if (!problem && strcmp(path, "-") == 0 && isatty(STDIN_FILENO))
        problem = "standard input is a terminal, not a trace";
    if (problem) {
        gct_tell("%s", problem);
        *cause = GCT_ERR_OPTION;
        return NULL;
    }
    char choices[MAX_CHOICES_BYTES] = "";
    options.dialect = choice->dialect;
    options.layout = choice->layout;
    options.choices = choices;
    options.choices_size = sizeof choices;
    /* Look at standard output first. If it is closed, opening the trace may reuse its
     * descriptor. */
    struct stat output;
    bool has_output = fstat(STDOUT_FILENO, &output) == 0;
    struct gct_error error;
    gct_reader *reader = gct_reader_open_with(path, &options, &error);
    *cause = error.cause;
    if (!reader && error.cause != GCT_ERR_EMPTY)
        explain(path, &error, choices);
    if (reader && has_output && gct_is_read_by(reader, &output)) {
        gct_tell("cannot write the output: it is the input");
        g_clear_pointer(&reader, gct_reader_close);
        *cause = GCT_ERR_OPTION;
    }
    return reader;
}

gct_reader *gct_open_trace(const char *path, const struct gct_trace_choice *choice,
                           struct gct_read_options options)
{
    enum gct_cause cause = GCT_OK;
    gct_reader *reader = gct_open_trace_or_nothing(path, choice, options, &cause);
    if (cause == GCT_ERR_EMPTY)
        explain(path, &(struct gct_error){cause, 0, 0}, "");
    return reader;
}

void gct_tell_completeness(gct_reader *reader)
{
    struct gct_result *result = gct_result_new();
    struct gct_context context = gct_context_of(reader);
    struct gct_completeness completeness = gct_completeness_of(&context);
    gct_add_completeness_notices(&context, &completeness, result);
    for (guint i = 0; i < result->notices->len; i++)
        gct_tell("%s", gct_notice_at(result, i)->text);
    gct_result_free(result);
}

int gct_report_damage(const gct_reader *reader, const char *path, int status)
{
    size_t count = gct_reader_damage_count(reader);
    for (size_t i = 0; i < MIN(count, MAX_DAMAGE_LINES); i++) {
        const struct gct_error *damage = gct_reader_damage(reader, i);
        g_autofree char *cause = describe(damage);
        gct_tell("%s: damaged at offset %" PRIu64 ": %s", shown_path(path), damage->offset, cause);
    }
    if (count > MAX_DAMAGE_LINES)
        gct_tell("%s: damaged in %s%zu more places", shown_path(path),
                 count == GCT_MAX_DAMAGE ? "at least " : "", count - MAX_DAMAGE_LINES);
    if (count > 0)
        gct_tell("the results cover what was readable");
    return count > 0 ? GCT_EXIT_DAMAGED : status;
}
