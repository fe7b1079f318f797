/* What the sections of the summary share. Each section adds its tables and its headlines. */
#ifndef GCT_REPORT_SUMMARY_SECTIONS_H
#define GCT_REPORT_SUMMARY_SECTIONS_H

#include "analyze/heap/results.h"
#include "analyze/profile/profile.h"
#include "report/table.h"

/* The text shows this many rows of a section, unless the user asks for more. */
#define GCT_SECTION_ROWS 10

/* A summary that is being built. */
struct gct_report {
    const struct gct_context *context;
    const gct_profile *profile;
    struct gct_result *result;
    struct gct_table *headlines;
};

static inline struct gct_table *gct_as_section(struct gct_table *table)
{
    table->text_rows = GCT_SECTION_ROWS;
    table->hides_empty_columns = true;
    return table;
}

#define GCT_ADD_SECTION(report, key, label, columns)                                       \
    gct_as_section(gct_result_add_table((report)->result, (struct gct_column){key, label}, \
                                        columns, G_N_ELEMENTS(columns)))

/* `detail` may be NULL. */
static inline void gct_add_headline(const struct gct_report *report, const char *topic,
                                    struct gct_cell amount, struct gct_cell share,
                                    const char *detail)
{
    gct_table_add_row(report->headlines, (struct gct_cell[]){gct_text_cell(topic), amount, share,
                                                             gct_text_cell(detail)});
}

/* Adds a count as a fact. If the trace has no event of the kind, such events may not have been
 * recorded, so the count is shown as unknown and not as 0. */
static inline void gct_add_event_count(const struct gct_report *report, const char *key,
                                       enum gct_kind kind, uint64_t count)
{
    gct_result_add_fact(report->result, key, NULL,
                        gct_trace_has(report->context, kind) ? GCT_CELL(COUNT, u, count)
                                                             : GCT_NO_CELL);
}

/* Whether the verdict on leaks needs only the pass that the summary makes anyway. Comparing
 * snapshots would take twice as long as the rest of the summary. */
bool gct_is_verdict_cheap(const struct gct_context *context);

/* Gives the verdict if that is cheap, and otherwise points to `leaks` if that can give one. */
void gct_add_leak_headline(const struct gct_report *report, const gct_snapshot_results *results);

void gct_report_snapshots(const struct gct_report *report, const gct_snapshot_results *results);

/* Adds the sections on exceptions, locks, handles and finalizers. */
void gct_report_runtime_events(const struct gct_report *report);

/* Adds the sections on threads, loaded and compiled code, counters and coverage. */
void gct_report_inventory(const struct gct_report *report);

#endif
