/* Turns the reader's errors and its list of damage into messages. */
#include "cli/open_trace.h"

#include "cli/output_file.h"
#include "read/sgen/variant.h"
#include "read/trace.h"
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

static char *explain(const struct gct_error *error, const char *choices)
{
    g_autofree char *cause = describe(error);
    if (error->cause == GCT_ERR_AMBIGUOUS)
        return g_strdup_printf("%s: %s; choose with --dialect and --layout", cause, choices);
    if (error->cause == GCT_ERR_PIECES)
        return g_strdup_printf("%s: %s; name one of them", cause, choices);
    if (error->cause == GCT_ERR_NOT_A_TRACE && *choices)
        return g_strdup(choices);
    if (error->offset > 0)
        return g_strdup_printf("%s, at offset %" PRIu64, cause, error->offset);
    return g_steal_pointer(&cause);
}

static gct_reader *refuse(const char *text, enum gct_cause *cause, char **problem)
{
    *cause = GCT_ERR_OPTION;
    *problem = g_strdup(text);
    return NULL;
}

static gct_reader *try_to_open(const char *path, const struct gct_trace_choice *choice,
                               struct gct_read_options options, enum gct_reading reading,
                               enum gct_cause *cause, char **problem)
{
    struct gct_sgen_variant constraint;
    const char *wrong = gct_sgen_parse_constraint(choice->dialect, choice->layout, &constraint);
    if (wrong)
        return refuse(wrong, cause, problem);
    if (strcmp(path, "-") == 0 && isatty(STDIN_FILENO))
        return refuse("standard input is a terminal, not a trace", cause, problem);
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
    gct_reader *reader = gct_reader_open_for(reading, path, &options, &error);
    *cause = error.cause;
    if (!reader)
        *problem = explain(&error, choices);
    if (reader && has_output && gct_is_read_by(reader, &output)) {
        gct_reader_close(reader);
        return refuse("cannot write the output: it is the input", cause, problem);
    }
    return reader;
}

gct_reader *gct_try_to_open_trace(const char *path, const struct gct_trace_choice *choice,
                                  struct gct_read_options options, enum gct_cause *cause,
                                  char **problem)
{
    enum gct_reading reading = choice->is_read_briefly ? GCT_READING_BRIEF : GCT_READING_THOROUGH;
    return try_to_open(path, choice, options, reading, cause, problem);
}

static void tell_problem(const char *path, enum gct_cause cause, const char *problem)
{
    if (cause == GCT_ERR_OPTION)
        gct_tell("%s", problem);
    else if (strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_DIR))
        gct_tell("%s: it is a directory; name one trace in it. " GCT_COMMANDS_FOR_MANY, path);
    else
        gct_tell("%s: %s", shown_path(path), problem);
}

gct_reader *gct_open_trace_or_nothing(const char *path, const struct gct_trace_choice *choice,
                                      struct gct_read_options options, enum gct_cause *cause)
{
    g_autofree char *problem = NULL;
    gct_reader *reader = gct_try_to_open_trace(path, choice, options, cause, &problem);
    if (!reader && *cause != GCT_ERR_EMPTY)
        tell_problem(path, *cause, problem);
    return reader;
}

gct_reader *gct_open_trace(const char *path, const struct gct_trace_choice *choice,
                           struct gct_read_options options)
{
    enum gct_cause cause = GCT_OK;
    g_autofree char *problem = NULL;
    gct_reader *reader = gct_try_to_open_trace(path, choice, options, &cause, &problem);
    if (!reader)
        tell_problem(path, cause, problem);
    return reader;
}

void gct_tell_notices(const struct gct_result *result)
{
    for (guint i = 0; i < result->notices->len; i++)
        gct_tell("%s", gct_notice_at(result, i)->text);
}

gct_tail *gct_open_tail(const char *path, const struct gct_trace_choice *choice)
{
    enum gct_cause cause = GCT_OK;
    g_autofree char *problem = NULL;
    gct_reader *reader = try_to_open(path, choice, (struct gct_read_options){0},
                                     GCT_READING_FOLLOWING, &cause, &problem);
    if (!reader)
        tell_problem(path, cause, problem);
    return reader ? gct_tail_of(reader) : NULL;
}

void gct_tell_completeness(gct_reader *reader)
{
    struct gct_result *result = gct_result_new();
    struct gct_context context = gct_context_of(reader);
    struct gct_completeness completeness = gct_completeness_of(&context);
    gct_add_completeness_notices(&context, &completeness, result);
    gct_tell_notices(result);
    gct_result_free(result);
}

char *gct_describe_damage(const gct_reader *reader)
{
    size_t count = gct_reader_damage_count(reader);
    if (count == 0)
        return NULL;
    const struct gct_error *first = gct_reader_damage(reader, 0);
    g_autofree char *cause = describe(first);
    return g_strdup_printf("damaged at offset %" PRIu64 "%s: %s", first->offset,
                           count > 1 ? " and elsewhere" : "", cause);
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
