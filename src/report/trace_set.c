/* Keeps the remarks and notices of many traces, and words them; see trace_set.h. */
#include "report/trace_set.h"

#include "base/arithmetic.h"
#include "report/completeness.h"
#include "report/process_cells.h"

#include <string.h>

#define MAX_NAMED_FILES 20U

struct remark {
    char *path;
    char *detail;
};

struct gct_gathered_notice {
    GHashTable *processes; /* the set of those that have a notice with this code */
    /* The example is the process with the first path, and these are its notices. */
    char *path;
    GPtrArray *texts;
};

static void free_remark(void *data)
{
    struct remark *remark = data;
    g_free(remark->path);
    g_free(remark->detail);
    g_free(remark);
}

gct_trace_set *gct_trace_set_new(void)
{
    gct_trace_set *set = g_new0(gct_trace_set, 1);
    set->processes = g_ptr_array_new_with_free_func((GDestroyNotify)gct_process_free);
    for (enum gct_file_fate fate = 0; fate < GCT_FILE_FATES; fate++)
        set->remarks[fate] = g_ptr_array_new_with_free_func(free_remark);
    return set;
}

void gct_trace_set_forget_reading(gct_trace_set *set)
{
    for (enum gct_notice_code code = 0; code < GCT_NOTICE_CODES; code++) {
        g_autofree struct gct_gathered_notice *gathered = g_steal_pointer(&set->gathered[code]);
        if (!gathered)
            continue;
        g_hash_table_unref(gathered->processes);
        g_free(gathered->path);
        g_ptr_array_unref(gathered->texts);
    }
    g_ptr_array_set_size(set->processes, 0);
}

void gct_trace_set_free(gct_trace_set *set)
{
    gct_trace_set_forget_reading(set);
    g_ptr_array_unref(set->processes);
    for (enum gct_file_fate fate = 0; fate < GCT_FILE_FATES; fate++)
        g_ptr_array_unref(set->remarks[fate]);
    g_free(set);
}

static int compare_remarks(const void *left, const void *right)
{
    return strcmp((*(const struct remark *const *)left)->path,
                  (*(const struct remark *const *)right)->path);
}

void gct_add_remark(gct_trace_set *set, enum gct_file_fate fate, const char *path,
                    const char *detail)
{
    struct remark remark = {g_strdup(path), g_strdup(detail)};
    g_ptr_array_add(set->remarks[fate], g_memdup2(&remark, sizeof remark));
}

void gct_trace_set_arrange(gct_trace_set *set)
{
    gct_processes_arrange(set->processes);
    for (enum gct_file_fate fate = 0; fate < GCT_FILE_FATES; fate++)
        g_ptr_array_sort(set->remarks[fate], compare_remarks);
}

void gct_gather_notices(gct_trace_set *set, const struct gct_process *process, const char *path,
                        const struct gct_result *single)
{
    for (guint i = 0; i < single->notices->len; i++) {
        const struct gct_notice *notice = gct_notice_at(single, i);
        struct gct_gathered_notice *gathered = set->gathered[notice->code];
        if (!gathered) {
            gathered = set->gathered[notice->code] = g_new0(struct gct_gathered_notice, 1);
            gathered->processes = g_hash_table_new(NULL, NULL);
            gathered->texts = g_ptr_array_new_with_free_func(g_free);
        }
        g_hash_table_add(gathered->processes, (void *)process);
        if (!gathered->path || strcmp(path, gathered->path) < 0) {
            g_free(gathered->path);
            gathered->path = g_strdup(path);
            g_ptr_array_set_size(gathered->texts, 0);
        }
        if (g_str_equal(path, gathered->path))
            g_ptr_array_add(gathered->texts, g_strdup(notice->text));
    }
}

void gct_add_trace_counts(const gct_trace_set *set, struct gct_result *result)
{
    uint64_t skipped =
        (uint64_t)set->remarks[GCT_FILE_IS_UNUSABLE]->len + set->remarks[GCT_FILE_IS_LEFT_OUT]->len;
    uint64_t copies = set->remarks[GCT_FILE_IS_COPY]->len;
    gct_result_add_fact(result, "traces", "Traces", GCT_CELL(COUNT, u, set->processes->len));
    gct_result_add_fact(result, "skipped", skipped ? "Skipped" : NULL, GCT_CELL(COUNT, u, skipped));
    gct_result_add_fact(result, "copies", copies ? "Copies not counted" : NULL,
                        GCT_CELL(COUNT, u, copies));
}

/* The traces together are closed only if each of them is. */
static void add_completeness(const GPtrArray *processes, struct gct_result *result)
{
    struct gct_completeness all = {.ending = GCT_ENDING_CLOSED};
    for (guint i = 0; i < processes->len; i++) {
        const struct gct_completeness *one =
            &((const struct gct_process *)processes->pdata[i])->completeness;
        all.lost = gct_capped_sum(all.lost, one->lost);
        all.is_damaged |= one->is_damaged;
        all.is_cut |= one->is_cut;
        if (!gct_is_closed_file(one->ending) &&
            (all.ending == GCT_ENDING_CLOSED || all.ending == GCT_ENDING_UNKNOWN))
            all.ending = one->ending;
    }
    gct_add_completeness_facts(&all, result);
}

static void add_files(const gct_trace_set *set, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"trace", NULL}, {"status", NULL}, {"reason", NULL}, {"other_trace", NULL}};
    static const char *const words[] = {
        [GCT_FILE_IS_UNUSABLE] = "unusable", [GCT_FILE_IS_DAMAGED] = "damaged",
        [GCT_FILE_IS_LEFT_OUT] = "left out", [GCT_FILE_IS_COPY] = "copy",
        [GCT_FILE_IS_STRETCH] = "stretch",   [GCT_FILE_BEGINS_ALIKE] = "begins alike"};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"files", NULL},
                                                   columns, G_N_ELEMENTS(columns));
    for (enum gct_file_fate fate = 0; fate < G_N_ELEMENTS(words); fate++) {
        for (guint i = 0; i < set->remarks[fate]->len; i++) {
            const struct remark *remark = set->remarks[fate]->pdata[i];
            bool names_other = fate >= GCT_FILE_IS_COPY;
            gct_table_add_row(
                table, (struct gct_cell[]){gct_text_cell(remark->path), gct_text_cell(words[fate]),
                                           gct_text_cell(names_other ? NULL : remark->detail),
                                           gct_text_cell(names_other ? remark->detail : NULL)});
        }
    }
}

void gct_add_trace_tables(const gct_trace_set *set, bool shows_processes, struct gct_result *result)
{
    add_completeness(set->processes, result);
    static const struct gct_column columns[] = {GCT_RECORDING_COLUMNS};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"processes", shows_processes ? "Processes" : NULL}, columns,
        G_N_ELEMENTS(columns));
    table->text_rows = GCT_TEXT_PROCESSES;
    table->hides_empty_columns = true;
    gct_add_process_columns(table, set->processes);
    table->hidden_columns = 0;
    gct_hide_needless_recording_columns(table, set->processes);
    for (guint i = 0; i < set->processes->len; i++) {
        const struct gct_process *process = set->processes->pdata[i];
        g_autofree char *started = gct_word_date(process->started_unix_ns);
        gct_set_row_process(table, process);
        gct_table_add_row(table, (struct gct_cell[]){GCT_RECORDING_CELLS(process, started)});
    }
    add_files(set, result);
}

static void add_gathered(const struct gct_gathered_notice *gathered, struct gct_result *result)
{
    guint count = g_hash_table_size(gathered->processes);
    struct gct_cell path = gct_text_cell(gathered->path);
    for (guint i = 0; i < gathered->texts->len; i++) {
        struct gct_cell text = gct_text_cell(gathered->texts->pdata[i]);
        if (count == 1)
            GCT_ADD_NOTICE(result, OF_TRACE, path, text);
        else
            GCT_ADD_NOTICE(result, OF_SOME_TRACES, path, text, GCT_CELL(COUNT, u, count - 1));
    }
}

/* The notice gets the number of files, and the path and the detail of the first. */
static void sum_up_remarks(const GPtrArray *remarks, enum gct_notice_code code,
                           struct gct_result *result)
{
    if (remarks->len == 0)
        return;
    const struct remark *first = remarks->pdata[0];
    const struct gct_cell values[] = {GCT_CELL(COUNT, u, remarks->len), gct_text_cell(first->path),
                                      gct_text_cell(first->detail)};
    gct_add_notice(result, code, values, G_N_ELEMENTS(values));
}

static void name_each_file(const GPtrArray *remarks, enum gct_notice_code code,
                           enum gct_notice_code code_of_rest, struct gct_result *result)
{
    for (guint i = 0; i < MIN(remarks->len, MAX_NAMED_FILES); i++) {
        const struct remark *remark = remarks->pdata[i];
        const struct gct_cell values[] = {gct_text_cell(remark->path),
                                          gct_text_cell(remark->detail)};
        gct_add_notice(result, code, values, G_N_ELEMENTS(values));
    }
    if (remarks->len > MAX_NAMED_FILES)
        gct_add_notice(result, code_of_rest, &GCT_CELL(COUNT, u, remarks->len - MAX_NAMED_FILES),
                       1);
}

/* There is a notice for each reason. The options allow only a few different ones. */
static void explain_left_out(const GPtrArray *remarks, struct gct_result *result)
{
    g_autoptr(GHashTable) reasons = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < remarks->len; i++) {
        char *reason = ((const struct remark *)remarks->pdata[i])->detail;
        if (!g_hash_table_add(reasons, reason))
            continue;
        g_autoptr(GPtrArray) same = g_ptr_array_new();
        for (guint k = i; k < remarks->len; k++)
            if (g_str_equal(((const struct remark *)remarks->pdata[k])->detail, reason))
                g_ptr_array_add(same, remarks->pdata[k]);
        sum_up_remarks(same, GCT_NOTICE_TRACES_LEFT_OUT, result);
    }
}

void gct_add_trace_set_notices(const gct_trace_set *set, struct gct_result *result)
{
    for (enum gct_notice_code code = 0; code < GCT_NOTICE_CODES; code++)
        if (set->gathered[code])
            add_gathered(set->gathered[code], result);
    GPtrArray *const *remarks = set->remarks;
    sum_up_remarks(remarks[GCT_FILE_IS_NO_TRACE], GCT_NOTICE_FILES_ARE_NO_TRACES, result);
    sum_up_remarks(remarks[GCT_FILE_IS_COPY], GCT_NOTICE_FILES_ARE_COPIES, result);
    sum_up_remarks(remarks[GCT_FILE_IS_STRETCH], GCT_NOTICE_FILES_ARE_STRETCHES, result);
    sum_up_remarks(remarks[GCT_FILE_BEGINS_ALIKE], GCT_NOTICE_FILES_BEGIN_ALIKE, result);
    explain_left_out(remarks[GCT_FILE_IS_LEFT_OUT], result);
    name_each_file(remarks[GCT_FILE_IS_UNUSABLE], GCT_NOTICE_FILE_SKIPPED,
                   GCT_NOTICE_MORE_FILES_SKIPPED, result);
    name_each_file(remarks[GCT_FILE_IS_DAMAGED], GCT_NOTICE_OF_TRACE, GCT_NOTICE_MORE_FILES_DAMAGED,
                   result);
    if (remarks[GCT_FILE_IS_DAMAGED]->len > 0)
        GCT_ADD_NOTICE(result, READABLE_PART_COUNTS);
}
