/* Makes findings and their next steps, and fills the values into their words. */
#include "report/findings/finding.h"

static void free_finding(void *item)
{
    struct gct_report_finding *finding = item;
    g_string_free(finding->words, TRUE);
    g_array_unref(finding->values);
    g_free(finding->next_step.words);
    g_free(finding->next_step.command);
    g_free(finding);
}

GPtrArray *gct_finding_list_new(void)
{
    return g_ptr_array_new_with_free_func(free_finding);
}

struct gct_report_finding *gct_begin_finding(struct gct_finding_writer writer, enum gct_tone tone,
                                             struct gct_next_step next_step)
{
    struct gct_report_finding *finding = g_new(struct gct_report_finding, 1);
    *finding = (struct gct_report_finding){
        .tone = tone,
        .topic = writer.topic,
        .section = writer.section,
        .words = g_string_new(NULL),
        .values = g_array_new(FALSE, FALSE, sizeof(struct gct_cell)),
        .next_step = next_step,
        .pause_entry = GCT_NO_PAUSE,
    };
    g_ptr_array_add(writer.findings, finding);
    return finding;
}

void gct_extend_finding(struct gct_report_finding *finding, const char *words,
                        const struct gct_cell *values, size_t value_count)
{
    g_string_append(finding->words, words);
    g_array_append_vals(finding->values, values, (guint)value_count);
}

void gct_add_notice_finding(struct gct_finding_writer writer, enum gct_tone tone,
                            struct gct_next_step next_step, const char *notice)
{
    g_autofree char *words = g_strconcat(notice, ".", NULL);
    words[0] = g_ascii_toupper(words[0]);
    GCT_ADD_FINDING(writer, tone, next_step, words);
}

static char *join_sentences(const char *first, const char *second)
{
    return second ? g_strjoin(" ", first, second, NULL) : g_strdup(first);
}

struct gct_next_step gct_analysis_step(struct gct_finding_writer writer, const char *words,
                                       struct gct_command_parts parts)
{
    const char *caveat = writer.invocation->path
                             ? NULL
                             : "Put the trace's path in place of " GCT_TRACE_PLACEHOLDER ".";
    return (struct gct_next_step){join_sentences(words, caveat),
                                  gct_analysis_line(writer.invocation, parts)};
}

struct gct_next_step gct_record_step(struct gct_finding_writer writer, const char *words,
                                     const char *options)
{
    return (struct gct_next_step){join_sentences(words, gct_record_line_caveat(writer.invocation)),
                                  gct_record_line(writer.invocation, options)};
}

void gct_append_finding(GString *out, const struct gct_report_finding *finding,
                        void (*append_words)(GString *out, const char *words),
                        void (*append_value)(GString *out, struct gct_cell value))
{
    /* The limit keeps the braces in a notice, which has no values, from being taken for one. */
    g_auto(GStrv) pieces =
        g_strsplit(finding->words->str, GCT_FINDING_PLACEHOLDER, (int)finding->values->len + 1);
    for (guint i = 0; pieces[i]; i++) {
        if (i > 0)
            append_value(out, g_array_index(finding->values, struct gct_cell, i - 1));
        append_words(out, pieces[i]);
    }
}
