/* Finishes the traces of a run and reports on them; see run_report.h. Each problem is reported
 * once, and we guess why there is no trace only if no recorder has given a reason. */
#include "cli/record/run_report.h"

#include "cli/command.h"
#include "cli/record/adapters.h"
#include "cli/record/background.h"
#include "cli/record/listing.h"
#include "cli/record/rewrite.h"
#include "record/notify.h"
#include "record/output_path.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define STILL_RUNNING "its process is still running in the background"

/* A problem that several traces have. */
struct shared_problem {
    const char *lack; /* what is wrong with a trace, such as "is not finished" */
    const char *cause;
    const char *first_path;
    unsigned count;
};

static void count_problem(GArray *problems, const char *path, const char *lack, const char *cause)
{
    for (guint i = 0; i < problems->len; i++) {
        struct shared_problem *known = &g_array_index(problems, struct shared_problem, i);
        if (strcmp(known->lack, lack) == 0 && strcmp(known->cause, cause) == 0) {
            known->count++;
            return;
        }
    }
    g_array_append_vals(problems, &(struct shared_problem){lack, cause, path, 1}, 1);
}

static const char *naming_problem(int error, bool is_failure_reported)
{
    /* If the recorder has already reported a full disk, do not report it again for our copy. */
    if (error == 0 ||
        (is_failure_reported && (error == ENOSPC || error == EDQUOT || error == EFBIG)))
        return NULL;
    if (error == EBUSY)
        return STILL_RUNNING;
    return error == EBADMSG ? "it is damaged" : g_strerror(error);
}

static void add_all_symbols(const GList *traces, const GArray *held_files, const gct_notes *notes)
{
    g_autofree struct gct_naming *namings =
        g_new(struct gct_naming, g_list_length((GList *)traces));
    size_t count = 0;
    for (const GList *link = traces; link; link = link->next) {
        const struct gct_run_trace *trace = link->data;
        namings[count++] = (struct gct_naming){trace->path, trace->trace_id,
                                               trace->is_recorded_unlocked ? EBUSY : 0};
    }
    gct_add_symbols(namings, count, held_files);
    g_autoptr(GArray) problems = g_array_new(FALSE, FALSE, sizeof(struct shared_problem));
    size_t index = 0;
    for (const GList *link = traces; link; link = link->next) {
        const struct gct_run_trace *trace = link->data;
        int error = namings[index++].error;
        const char *cause =
            naming_problem(error, trace->has_failed || gct_notes_have_failure(notes));
        if (cause)
            count_problem(problems, trace->path, "has no names for native code", cause);
        else if (!trace->has_ended)
            count_problem(problems, trace->path, "is not finished", STILL_RUNNING);
    }
    for (guint i = 0; i < problems->len; i++) {
        const struct shared_problem *problem = &g_array_index(problems, struct shared_problem, i);
        g_autofree char *others =
            g_strdup_printf(". The same is true of %u more of the traces", problem->count - 1);
        gct_tell("%s %s: %s%s", problem->first_path, problem->lack, problem->cause,
                 problem->count > 1 ? others : "");
    }
}

/* Says why there is no trace. Returns true if a background process may still write one. */
static bool explain_no_trace(const gct_notes *notes, const char *output, const char *program)
{
    if (gct_notes_have_failure(notes))
        return false;
    long pid = gct_find_background_process(GCT_NOTIFY_VARIABLE, gct_notes_variable(notes));
    if (pid != 0) {
        gct_tell("%s has ended, but process %ld is still running in the background; if it records, "
                 "its trace will be %s",
                 program, pid, output);
        return true;
    }
    g_autofree char *reason = gct_explain_no_trace(program);
    gct_tell("nothing was recorded: %s", reason);
    return false;
}

/* A daemon's first process ends at once, and the one that continues may start its trace only after
 * `record` has ended. */
static void mention_daemon(const GList *traces, const gct_notes *notes, const char *output)
{
    for (const GList *link = traces; link; link = link->next)
        if (!((const struct gct_run_trace *)link->data)->has_ended)
            return;
    long pid = gct_find_background_process(GCT_NOTIFY_VARIABLE, gct_notes_variable(notes));
    g_autofree char *tag = g_strdup_printf(".%ld", pid);
    char path[PATH_MAX];
    if (pid != 0 && gct_tag_path(output, gct_output_suffix(output), tag, path) == 0)
        gct_tell(
            "process %ld is still running in the background; if it records, its trace will be %s",
            pid, path);
}

void gct_report_run(gct_run_traces *traces, const gct_notes *notes, const char *output,
                    const char *program)
{
    g_autoptr(GList) remaining =
        g_list_sort(gct_run_traces_finish(traces), gct_compare_for_listing);
    add_all_symbols(remaining, gct_run_traces_held_files(traces), notes);
    gct_tell_run_traces(remaining, output);
    if (remaining)
        mention_daemon(remaining, notes, output);
    bool has_output = remaining ? ((const struct gct_run_trace *)remaining->data)->is_output
                                : explain_no_trace(notes, output, program);
    if (!has_output && access(output, F_OK) == 0)
        gct_tell("%s is not from this run", output);
}
