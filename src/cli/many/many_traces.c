/* Runs a command over many traces; see many_traces.h.
 *
 * Files that repeat another byte for byte are set aside at once. Other copies of a recording can be
 * told only by opening them, which for a compressed trace is most of the work. So the traces are
 * first read as if they were all different. If two then have the same id, that total is dropped,
 * the copies are examined, and the traces are read again. */
#include "cli/many/many_traces.h"

#include "cli/many/repeats.h"
#include "cli/many/workers.h"
#include "cli/terminal.h"
#include "symbols/binary_cache.h"

#include <stdatomic.h>

#include <malloc.h>

/* The small parts of the total end up between the large buffers of the traces, and malloc would
 * keep ever more holes around them. So large blocks get mappings of their own, and the free pages
 * are given back now and then. For a thousand small traces, that saves a third of the memory. */
#define LARGE_BLOCK_BYTES (128 * 1024)
#define TRACES_BETWEEN_TRIMS 32U

/* What a worker has made of a source, until it is added to the total. */
struct reading {
    struct gct_process *process;
    struct gct_result *notices;
    void *part;
};

struct run {
    gct_analysis *analysis;
    const struct gct_merger *merger;
    const void *options;
    gct_trace_set *set;
    size_t count;
    struct gct_trace_source *sources;
    struct reading *readings;
    uint64_t *costs;

    void *total;
    GHashTable *by_id;    /* for each id, an array of the sources that have it */
    GHashTable *by_first; /* for the first copy of each recording that is read, its process */
    bool knows_copies;
    _Atomic bool must_read_again;
    _Atomic bool *is_thread_found;  /* for each --thread, whether some trace has it */
    _Atomic bool *is_frame_skipped; /* the same for --skip-frame */
    size_t done;
};

static bool is_folder(const char *argument)
{
    return !g_str_equal(argument, "-") && g_file_test(argument, G_FILE_TEST_IS_DIR);
}

bool gct_analysis_is_merged(const gct_analysis *analysis)
{
    return analysis->by_process || analysis->arguments[1] || is_folder(analysis->arguments[0]);
}

static void note_matches(struct run *run, const gct_analysis *one)
{
    for (size_t i = 0; one->threads && one->threads[i]; i++)
        if (gct_analysis_has_thread(one, one->threads[i]))
            run->is_thread_found[i] = true;
    for (size_t i = 0; one->skipped_frames && one->skipped_frames[i]; i++)
        if (gct_names_have_skipped(one->context.names, i))
            run->is_frame_skipped[i] = true;
}

static void read_source(void *state, size_t index)
{
    struct run *run = state;
    struct gct_trace_source *source = &run->sources[index];
    struct reading *reading = &run->readings[index];
    if (source->repeats)
        return;
    if (run->must_read_again) {
        gct_identify_source(source, run->analysis, false);
        return;
    }
    gct_analysis one;
    reading->process =
        source->copy.covered_by ? NULL : gct_begin_source(source, run->analysis, &one);
    if (!reading->process)
        return;
    note_matches(run, &one);
    one.result->omits_stacks = true;
    struct gct_completeness completeness = {0};
    reading->part = run->merger->analyse(&one, run->options, &completeness);
    reading->notices = gct_end_source(source, &one, completeness, reading->process);
}

static void note_id(struct run *run, struct gct_trace_source *source)
{
    GPtrArray *same = g_hash_table_lookup(run->by_id, source->id);
    if (same)
        run->must_read_again = true;
    else
        g_hash_table_insert(run->by_id, source->id, same = g_ptr_array_new());
    g_ptr_array_add(same, &source->copy);
}

/* Takes over `stretch`, and returns the process that it is, or is a part of. */
static const struct gct_process *add_process(struct run *run, const struct gct_copy *copy,
                                             struct gct_process *stretch)
{
    while (copy->earlier)
        copy = copy->earlier;
    struct gct_process *process = g_hash_table_lookup(run->by_first, copy);
    if (process) {
        gct_process_add_stretch(process, stretch);
        gct_process_free(stretch);
        return process;
    }
    g_hash_table_insert(run->by_first, (void *)copy, stretch);
    g_ptr_array_add(run->set->processes, stretch);
    return stretch;
}

static void count_as_done(void *state, size_t index)
{
    (void)index;
    struct run *run = state;
    gct_show_trace_count(++run->done, run->count);
}

static void take_reading(void *state, size_t index)
{
    struct run *run = state;
    struct gct_trace_source *source = &run->sources[index];
    struct reading reading = run->readings[index];
    run->readings[index] = (struct reading){0};
    count_as_done(run, index);
    if (!run->knows_copies && *source->id && !source->repeats)
        note_id(run, source);
    if (!reading.process)
        return;
    const struct gct_process *process = add_process(run, &source->copy, reading.process);
    gct_gather_notices(run->set, process, source->file->path, reading.notices);
    run->merger->add(run->total, process, reading.part);
    run->merger->free(reading.part);
    gct_result_free(reading.notices);
    if (run->done % TRACES_BETWEEN_TRIMS == 0)
        malloc_trim(0);
}

static void run_round(struct run *run, void (*work)(void *, size_t), void (*take)(void *, size_t))
{
    run->done = 0;
    gct_show_trace_count(0, run->count);
    gct_run_tasks(&(struct gct_tasks){run->count, run->costs, work, take, run},
                  run->analysis->jobs);
}

static void read_all(struct run *run)
{
    g_clear_pointer(&run->total, run->merger->free);
    g_hash_table_remove_all(run->by_first);
    gct_trace_set_forget_reading(run->set);
    run->total = run->merger->new_total(run->options);
    run_round(run, read_source, take_reading);
}

static void examine_if_copy(void *state, size_t index)
{
    struct run *run = state;
    struct gct_trace_source *source = &run->sources[index];
    const GPtrArray *same = g_hash_table_lookup(run->by_id, source->id);
    if (same && same->len > 1 && !source->repeats)
        gct_identify_source(source, run->analysis, true);
}

static void remark_on_copies(gct_trace_set *set, const GPtrArray *copies)
{
    for (guint i = 0; i < copies->len; i++) {
        const struct gct_copy *copy = copies->pdata[i];
        const struct gct_copy *first = copies->pdata[0];
        if (copy->covered_by)
            gct_add_remark(set, GCT_FILE_IS_COPY, copy->path, copy->covered_by->path);
        else if (copy->later)
            gct_add_remark(set, GCT_FILE_IS_STRETCH, copy->path, copy->later->path);
        else if (copy != first && !copy->earlier)
            gct_add_remark(set, GCT_FILE_BEGINS_ALIKE, copy->path, first->path);
    }
}

static void choose_copies(struct run *run)
{
    /* Which traces the first round analysed before it stopped is a matter of chance. */
    for (size_t i = 0; i < run->count; i++)
        if (!run->sources[i].repeats)
            gct_forget_analysis(&run->sources[i]);
    run_round(run, examine_if_copy, count_as_done);
    GHashTableIter ids;
    g_hash_table_iter_init(&ids, run->by_id);
    for (void *value = NULL; g_hash_table_iter_next(&ids, NULL, &value);) {
        GPtrArray *copies = value;
        /* A file may have gone since it was first opened. */
        for (guint i = copies->len; i-- > 0;)
            if (!((const struct gct_copy *)copies->pdata[i])->is_examined)
                g_ptr_array_remove_index_fast(copies, i);
        gct_choose_copies(copies);
        remark_on_copies(run->set, copies);
    }
    run->knows_copies = true;
    run->must_read_again = false;
}

/* Returns false if the command must end. */
static bool remark_on_sources(const struct run *run)
{
    static const enum gct_file_fate fates[] = {[GCT_SOURCE_IS_UNUSABLE] = GCT_FILE_IS_UNUSABLE,
                                               [GCT_SOURCE_IS_NO_TRACE] = GCT_FILE_IS_NO_TRACE,
                                               [GCT_SOURCE_IS_LEFT_OUT] = GCT_FILE_IS_LEFT_OUT};
    for (size_t i = 0; i < run->count; i++) {
        const struct gct_trace_source *source = &run->sources[i];
        const char *path = source->file->path;
        if (source->state == GCT_SOURCE_IS_REFUSED) {
            gct_tell("%s", source->problem);
            return false;
        }
        if (source->state == GCT_SOURCE_IS_USABLE && source->repeats)
            gct_add_remark(run->set, GCT_FILE_IS_COPY, path, source->repeats->file->path);
        if (source->state != GCT_SOURCE_IS_USABLE)
            gct_add_remark(run->set, fates[source->state], path, source->problem);
        else if (source->damage)
            gct_add_remark(run->set, GCT_FILE_IS_DAMAGED, path, source->damage);
    }
    gct_trace_set_arrange(run->set);
    return true;
}

static bool has_all_threads(const struct run *run)
{
    char **threads = run->analysis->threads;
    for (size_t i = 0; threads && threads[i]; i++) {
        if (!run->is_thread_found[i]) {
            gct_tell("no thread is named \"%s\" in any of the traces", threads[i]);
            return false;
        }
    }
    return true;
}

static int show_total(const struct run *run)
{
    gct_analysis *analysis = run->analysis;
    const gct_trace_set *set = run->set;
    struct gct_result *result = analysis->result = gct_result_new();
    if (set->processes->len == 0) {
        gct_add_trace_set_notices(set, result);
        gct_tell_notices(result);
        const char *first = analysis->arguments[0];
        if (!analysis->arguments[1] && is_folder(first))
            gct_tell("%s: found no usable trace in this directory", first);
        else
            gct_tell("found no usable trace");
        return GCT_EXIT_UNUSABLE;
    }
    if (!has_all_threads(run))
        return GCT_EXIT_UNUSABLE;
    gct_add_trace_counts(set, result);
    run->merger->report(run->total, set->processes, analysis);
    gct_add_trace_tables(set, run->merger->lists_processes && !analysis->by_process, result);
    for (size_t i = 0; analysis->skipped_frames && analysis->skipped_frames[i]; i++)
        if (!run->is_frame_skipped[i])
            GCT_ADD_NOTICE(result, NO_FRAME_SKIPPED, gct_text_cell(analysis->skipped_frames[i]));
    gct_add_trace_set_notices(set, result);
    if (!gct_analysis_print(analysis))
        return GCT_EXIT_UNUSABLE;
    return set->remarks[GCT_FILE_IS_UNUSABLE]->len + set->remarks[GCT_FILE_IS_DAMAGED]->len > 0
               ? GCT_EXIT_DAMAGED
               : GCT_EXIT_DONE;
}

static bool can_apply_to(const gct_analysis *analysis, const GPtrArray *files)
{
    unsigned dashes = 0;
    for (char **argument = analysis->arguments; *argument; argument++)
        dashes += g_str_equal(*argument, "-");
    if (dashes > 1)
        return gct_refuse(analysis->command, "standard input can be named only once");
    const struct gct_scope *scope = &analysis->context.scope;
    return files->len <= 1 || (scope->first_entry == 0 && scope->last_entry == UINT64_MAX) ||
           gct_refuse(analysis->command,
                      "each trace numbers its own entries, so with several traces --since and "
                      "--until take a time with a unit, such as 1.5s");
}

static _Atomic bool *new_flags(char **list)
{
    return g_malloc0_n(list ? g_strv_length(list) : 0, sizeof(_Atomic bool));
}

static void clear_run(struct run *run)
{
    g_clear_pointer(&run->total, run->merger->free);
    for (size_t i = 0; i < run->count; i++)
        gct_trace_source_clear(&run->sources[i]);
    g_hash_table_unref(run->by_id);
    g_hash_table_unref(run->by_first);
    g_free((void *)run->is_thread_found);
    g_free((void *)run->is_frame_skipped);
    g_free(run->costs);
    g_free(run->readings);
    g_free(run->sources);
}

int gct_merge_traces(gct_analysis *analysis, const struct gct_merger *merger, const void *options)
{
    g_autoptr(gct_trace_set) set = gct_trace_set_new();
    g_autoptr(GPtrArray) files = gct_list_trace_files(analysis->arguments, set);
    if (!can_apply_to(analysis, files))
        return GCT_EXIT_UNUSABLE;
    struct run run = {.analysis = analysis,
                      .merger = merger,
                      .options = options,
                      .set = set,
                      .count = files->len,
                      .sources = g_new0(struct gct_trace_source, files->len),
                      .readings = g_new0(struct reading, files->len),
                      .costs = g_new(uint64_t, files->len),
                      .by_id = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                     (GDestroyNotify)g_ptr_array_unref),
                      .by_first = g_hash_table_new(NULL, NULL),
                      .is_thread_found = new_flags(analysis->threads),
                      .is_frame_skipped = new_flags(analysis->skipped_frames)};
    for (size_t i = 0; i < run.count; i++) {
        run.sources[i].file = files->pdata[i];
        run.costs[i] = run.sources[i].file->bytes;
    }
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
    analysis->binaries = gct_binary_cache_new(analysis->jobs);
    analysis->context.progress = gct_renew_trace_count;
    gct_find_repeats(run.sources, run.count, analysis);
    read_all(&run);
    if (run.must_read_again) {
        choose_copies(&run);
        read_all(&run);
    }
    g_clear_pointer(&analysis->binaries, gct_binary_cache_free);
    int status = remark_on_sources(&run) ? show_total(&run) : GCT_EXIT_UNUSABLE;
    clear_run(&run);
    return status;
}
