/* Describes the process of a trace, and puts many processes in order. */
#include "trace/processes.h"

#include "base/arithmetic.h"
#include "base/sorted.h"

#include <string.h>

struct gct_process *gct_process_new(const struct gct_context *context,
                                    const struct gct_identity *identity, const char *path)
{
    const gct_reader *reader = context->reader;
    struct gct_process *process = g_new(struct gct_process, 1);
    *process = (struct gct_process){.path = g_strdup(path),
                                    .host = g_strdup(identity->host),
                                    .command = g_strdup(identity->command),
                                    .pid = identity->pid,
                                    .forked_from = gct_number_property(reader, "forked_from"),
                                    .started_unix_ns = identity->started_unix_ns,
                                    .format = gct_reader_info(reader)->format,
                                    .level = g_strdup(gct_text_property(reader, "level")),
                                    .has_clock = context->traits.has_clock};
    process->short_path = process->path;
    g_strlcpy(process->trace_id, identity->id, sizeof process->trace_id);
    return process;
}

void gct_process_free(struct gct_process *process)
{
    g_free(process->path);
    g_free(process->host);
    g_free(process->command);
    g_free(process->level);
    g_free(process);
}

void gct_process_add_stretch(struct gct_process *process, const struct gct_process *stretch)
{
    process->duration_ns = gct_capped_sum(process->duration_ns, stretch->duration_ns);
    bool is_damaged = process->completeness.is_damaged || stretch->completeness.is_damaged;
    /* The latest copy knows how the recording ended, and of every loss before that. */
    if (stretch->completeness.first_kept_entry > process->completeness.first_kept_entry) {
        process->completeness = stretch->completeness;
        g_free(process->path);
        process->short_path = process->path = g_strdup(stretch->path);
    }
    process->completeness.is_damaged = is_damaged;
}

static int compare_processes(const void *left, const void *right)
{
    const struct gct_process *a = *(const void *const *)left;
    const struct gct_process *b = *(const void *const *)right;
    int order = g_strcmp0(a->host, b->host);
    order = order ? order : gct_order(a->started_unix_ns, b->started_unix_ns);
    order = order ? order : gct_order(a->pid, b->pid);
    return order ? order : strcmp(a->path, b->path);
}

/* Returns the length of the folder that all the paths begin with, including its last slash. */
static size_t common_folder_length(const GPtrArray *processes)
{
    const char *first = ((const struct gct_process *)processes->pdata[0])->path;
    size_t length = strlen(first);
    for (guint i = 1; i < processes->len; i++) {
        const char *path = ((const struct gct_process *)processes->pdata[i])->path;
        size_t same = 0;
        while (same < length && path[same] == first[same])
            same++;
        length = same;
    }
    while (length > 0 && first[length - 1] != '/')
        length--;
    return length;
}

void gct_processes_arrange(GPtrArray *processes)
{
    g_ptr_array_sort(processes, compare_processes);
    size_t folder_length = processes->len > 0 ? common_folder_length(processes) : 0;
    for (guint i = 0; i < processes->len; i++) {
        struct gct_process *process = processes->pdata[i];
        process->index = i;
        process->short_path = process->path + folder_length;
    }
}
