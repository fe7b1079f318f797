/* The parts of the report. Each adds its tables, and any headline that it has. */
#ifndef GCT_ANALYZE_REPORT_SECTIONS_H
#define GCT_ANALYZE_REPORT_SECTIONS_H

#include "analyze/report/report.h"

#define GCT_SECTION_ROWS 10

struct gct_report {
    const struct gct_subject *subject;
    struct gct_profile *profile;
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

/* A trace with no event of the kind may not have been recording them, so it has no count. */
static inline void gct_add_event_count(const struct gct_report *report, const char *key,
                                       enum gct_kind kind, uint64_t count)
{
    gct_result_add_fact(report->result, key, NULL,
                        gct_trace_has(report->subject, kind) ? GCT_CELL(COUNT, u, count)
                                                             : GCT_NO_CELL);
}

void gct_report_snapshots(const struct gct_report *report, const gct_snapshots *snapshots);

/* Exceptions, locks, handles and finalizers. */
void gct_report_incidents(const struct gct_report *report);

/* Compiled code, what is loaded, threads, counters and coverage. */
void gct_report_runtime(const struct gct_report *report);

#endif
