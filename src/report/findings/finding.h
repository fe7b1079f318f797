/* A finding is a few sentences that a reader of a report should see first, with the next step to
 * take: a sentence, and a command that can be pasted into a shell. This is the main header of
 * report/findings.
 *
 *     commands.h    the command lines; shell.h quotes their words
 *     topics.h      what is found about each topic
 *     table.h       the findings of the summary; page/findings.h has those of the page */
#ifndef GCT_REPORT_FINDINGS_FINDING_H
#define GCT_REPORT_FINDINGS_FINDING_H

#include "report/advice.h"
#include "report/findings/commands.h"

/* In the words of a finding, this stands for the next of its values. */
#define GCT_FINDING_PLACEHOLDER "{}"
#define GCT_NO_PAUSE UINT64_MAX

enum gct_tone { GCT_TONE_FAULT, GCT_TONE_WARNING, GCT_TONE_PLAIN, GCT_TONE_SOUND };

/* What to do about a finding. Adding the finding takes over both texts. */
struct gct_next_step {
    char *words; /* our own sentences, in which options stand between backquotes */
    char *command;
};

struct gct_report_finding {
    enum gct_tone tone;
    const char *topic;
    const char *section; /* the id of the page's section that has the details */
    GString *words;      /* options stand between backquotes */
    /* Of struct gct_cell. The values are kept apart from the words, so that the page can set them
     * in another font, and so that no name from a trace is ever read as a template. */
    GArray *values;
    struct gct_next_step next_step;
    uint64_t pause_entry; /* of the one pause that the finding is about, or GCT_NO_PAUSE */
};

/* Says where findings go, and which topic and section of the page they belong to. */
struct gct_finding_writer {
    GPtrArray *findings; /* of struct gct_report_finding */
    const struct gct_invocation *invocation;
    const char *topic;
    const char *section;
};

static inline struct gct_finding_writer gct_on_topic(struct gct_finding_writer writer,
                                                     const char *topic, const char *section)
{
    writer.topic = topic;
    writer.section = section;
    return writer;
}

static inline enum gct_tone gct_warning_if(bool is_bad)
{
    return is_bad ? GCT_TONE_WARNING : GCT_TONE_PLAIN;
}

/* Returns an empty array of struct gct_report_finding, which frees its items. */
GPtrArray *gct_finding_list_new(void);

/* Adds a finding that has no words yet. */
struct gct_report_finding *gct_begin_finding(struct gct_finding_writer writer, enum gct_tone tone,
                                             struct gct_next_step next_step);

/* GCT_SAY(finding, words, cell...) appends words, with one cell for each placeholder in them. The
 * texts of the cells must outlive the finding. */
#define GCT_SAY(finding, ...) GCT_SAY_WITH(finding, __VA_ARGS__, GCT_NO_CELL)
#define GCT_SAY_WITH(finding, words, ...)                                                         \
    gct_extend_finding(finding, words, (const struct gct_cell[]){__VA_ARGS__},                    \
                       sizeof((const struct gct_cell[]){__VA_ARGS__}) / sizeof(struct gct_cell) - \
                           1)
void gct_extend_finding(struct gct_report_finding *finding, const char *words,
                        const struct gct_cell *values, size_t value_count);

/* GCT_ADD_FINDING(writer, tone, next_step, words, cell...) adds a whole finding. */
#define GCT_ADD_FINDING(writer, tone, next_step, ...) \
    GCT_SAY(gct_begin_finding(writer, tone, next_step), __VA_ARGS__)

/* Adds a finding that has the words of a notice. */
void gct_add_notice_finding(struct gct_finding_writer writer, enum gct_tone tone,
                            struct gct_next_step next_step, const char *notice);

/* GCT_STEP(writer, words, name, ...) is the step of running an analysis. The arguments from `name`
 * on initialise a struct gct_command_parts. */
#define GCT_STEP(writer, words, ...) \
    gct_analysis_step(writer, words, (struct gct_command_parts){.name = __VA_ARGS__})
struct gct_next_step gct_analysis_step(struct gct_finding_writer writer, const char *words,
                                       struct gct_command_parts parts);

/* The step of recording the program again. `options` may be "". */
struct gct_next_step gct_record_step(struct gct_finding_writer writer, const char *words,
                                     const char *options);

/* Appends a finding's sentences to `out`, each piece through one of the two functions. */
void gct_append_finding(GString *out, const struct gct_report_finding *finding,
                        void (*append_words)(GString *out, const char *words),
                        void (*append_value)(GString *out, struct gct_cell value));

#endif
