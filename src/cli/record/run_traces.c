/* Finds the traces of a run and looks after them; see run_traces.h. We find them by listing their
 * folder and not through their notes, because a process in another network namespace cannot send a
 * note. */
#include "cli/record/run_traces.h"

#include "base/sorted.h"
#include "cli/command.h"
#include "cli/record/rewrite.h"
#include "container/file_io.h"
#include "read/gct/amend.h"
#include "record/address_limit.h"
#include "record/kept_traces.h"
#include "record/output_path.h"
#include "symbols/process_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The watching thread scans the traces this often, and also whenever a note arrives. */
#define BUSY_PERIOD_MS 50
#define IDLE_PERIOD_MS 500
/* The thread sleeps at least this many times as long as its last scan took, so that a crowded
 * folder costs little CPU time. */
#define SLEEP_FACTOR 10
/* How long we wait for a forked child to close the trace's descriptor, which it has inherited. */
#define WAITS_FOR_LOCK 100
#define WAIT_FOR_LOCK_US 5000
#define REWRITES_AT_ONCE 16U
#define WATCHING_BYTES (4U << 20) /* enough for some ten thousand traces */
#define DISK_BLOCK_BYTES 4096U

struct gct_run_traces {
    const char *output;
    char *folder;
    uint64_t run;
    uint64_t budget; /* the most bytes that removable traces may take, or 0 for no limit */
    gct_notes *notes;

    GHashTable *by_path;    /* owns the struct gct_run_trace of each trace */
    GHashTable *other_runs; /* from the path of each unrelated file to its inode number */
    GQueue unclassified;    /* in the order in which they began */
    GQueue with_rings;
    GQueue removable[GCT_OUTCOMES]; /* for each outcome, the oldest first */
    uint64_t removable_bytes;
    bool has_found;
    bool has_classified[GCT_OUTCOMES];
    bool has_removed;
    GArray *held_files; /* of int */

    GThread *thread;
    int stop_fd;
    bool was_woken; /* a note woke the thread for its last scan */
};

static void free_trace(void *item)
{
    struct gct_run_trace *trace = item;
    g_free(trace->path);
    g_free(trace);
}

gct_run_traces *gct_run_traces_new(const char *output, uint64_t run, uint64_t limit,
                                   gct_notes *notes)
{
    gct_run_traces *traces = g_new0(gct_run_traces, 1);
    traces->output = output;
    traces->folder = g_strndup(output, (size_t)(basename(output) - output));
    traces->run = run;
    traces->budget =
        MIN(limit, UINT64_MAX / GCT_LIMITS_FOR_ENDED_TRACES) * GCT_LIMITS_FOR_ENDED_TRACES;
    traces->notes = notes;
    traces->stop_fd = -1;
    traces->held_files = g_array_new(FALSE, FALSE, sizeof(int));
    traces->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_trace);
    traces->other_runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return traces;
}

void gct_run_traces_free(gct_run_traces *traces)
{
    for (size_t outcome = 0; outcome < GCT_OUTCOMES; outcome++)
        g_queue_clear(&traces->removable[outcome]);
    for (guint i = 0; i < traces->held_files->len; i++)
        close(g_array_index(traces->held_files, int, i));
    g_array_unref(traces->held_files);
    g_queue_clear(&traces->with_rings);
    g_queue_clear(&traces->unclassified);
    g_hash_table_unref(traces->other_runs);
    g_hash_table_unref(traces->by_path);
    g_free(traces->folder);
    g_free(traces);
}

const GArray *gct_run_traces_held_files(const gct_run_traces *traces)
{
    return traces->held_files;
}

/* The state of a file at one moment. The preamble is all zeros unless the file is a trace. */
struct file_state {
    bool is_recorded;
    bool can_be_locked;
    enum gct_contents contents;
    struct gct_preamble preamble;
    uint64_t bytes; /* this and idle_bytes are valid only if it is not being recorded */
    uint64_t idle_bytes;
};

static struct file_state inspect_file(const char *path)
{
    struct file_state seen = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY);
    if (fd < 0)
        return seen;
    seen.is_recorded = gct_is_being_recorded(fd);
    seen.can_be_locked = fcntl(fd, F_OFD_GETLK, &(struct flock){.l_type = F_RDLCK}) == 0;
    if (gct_read_preamble(fd, &seen.preamble) && !seen.is_recorded)
        seen.idle_bytes = gct_idle_bytes(fd, &seen.preamble);
    seen.contents = gct_contents_of(fd, &seen.preamble);
    close(fd);
    uint64_t blocks = (seen.preamble.length - seen.idle_bytes) / DISK_BLOCK_BYTES + 1;
    seen.bytes = blocks * DISK_BLOCK_BYTES;
    return seen;
}

/* Whether a recorder gave the trace this name. A copy that the user has made has the same run id,
 * but is not named after the trace's process. */
static bool has_recorders_name(const gct_run_traces *traces, const char *path,
                               const struct gct_preamble *preamble)
{
    if (strcmp(path, traces->output) == 0)
        return true;
    const char *tag = path + (gct_output_suffix(traces->output) - traces->output) + 1;
    return gct_trace_id_is_of(preamble->trace_id, strtol(tag, NULL, 10));
}

/* Returns whether the file is a trace of the run. */
static bool add_if_ours(gct_run_traces *traces, const char *path, GPtrArray *found)
{
    if (g_hash_table_contains(traces->by_path, path))
        return true;
    struct gct_preamble preamble = inspect_file(path).preamble;
    if (preamble.run != traces->run || !has_recorders_name(traces, path, &preamble))
        return false;
    struct gct_run_trace *trace = g_new0(struct gct_run_trace, 1);
    trace->path = g_strdup(path);
    trace->trace_id = preamble.trace_id;
    trace->is_output = strcmp(path, traces->output) == 0;
    g_hash_table_insert(traces->by_path, trace->path, trace);
    g_ptr_array_add(found, trace);
    return true;
}

static void list_folder(gct_run_traces *traces, GPtrArray *found)
{
    DIR *listing = opendir(traces->folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
        if (!gct_is_further_trace_name(traces->output, entry->d_name))
            continue;
        g_autofree char *path = g_strconcat(traces->folder, entry->d_name, NULL);
        void *inode = GSIZE_TO_POINTER(entry->d_ino);
        if (g_hash_table_lookup(traces->other_runs, path) != inode &&
            !add_if_ours(traces, path, found))
            g_hash_table_insert(traces->other_runs, g_steal_pointer(&path), inode);
    }
    if (listing)
        closedir(listing);
    /* Check the main trace last. It is created before the others, so this order ensures that we
     * never find another trace without it, and take that for the first. */
    add_if_ours(traces, traces->output, found);
}

static int compare_beginnings(const void *left, const void *right)
{
    const struct gct_run_trace *a = *(void *const *)left;
    const struct gct_run_trace *b = *(void *const *)right;
    if (a->is_output != b->is_output)
        return b->is_output - a->is_output;
    return a->order == b->order ? strverscmp(a->path, b->path) : gct_order(a->order, b->order);
}

static void find_new_traces(gct_run_traces *traces)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    list_folder(traces, found);
    gct_notes_receive(traces->notes);
    for (guint i = 0; i < found->len; i++) {
        struct gct_run_trace *trace = found->pdata[i];
        trace->order = gct_notes_order(traces->notes, trace->trace_id);
        /* Another process may end long before the run, and its files would keep a mount busy. */
        pid_t program = gct_notes_program_of(traces->notes, trace->trace_id);
        if (program != 0)
            gct_hold_files_of_process(program, traces->held_files);
    }
    g_ptr_array_sort(found, compare_beginnings);
    for (guint i = 0; i < found->len; i++) {
        struct gct_run_trace *trace = found->pdata[i];
        trace->is_first = trace->is_output || !traces->has_found;
        traces->has_found = true;
        g_queue_push_tail(&traces->unclassified, trace);
    }
}

static void forget(gct_run_traces *traces, struct gct_run_trace *trace)
{
    gct_notes_forget(traces->notes, trace->trace_id);
    g_queue_remove(&traces->with_rings, trace);
    if (trace->is_removable) {
        g_queue_remove(&traces->removable[trace->outcome], trace);
        traces->removable_bytes -= trace->bytes;
    }
    g_hash_table_remove(traces->by_path, trace->path);
}

/* If a process is still running but has left its trace open and unlocked, it has called exec. A
 * non-zero exit status may then come from the new program, so we take it for a certain crash only
 * in the process that `record` started. */
static enum gct_outcome outcome_of(const struct file_state *seen, struct gct_sender_status process)
{
    bool has_status = process.state == GCT_SENDER_ENDED;
    if (has_status && WIFSIGNALED(process.wait_status))
        return GCT_OUTCOME_CRASH;
    if (seen->contents != GCT_HOLDS_CRASH)
        return GCT_OUTCOME_ORDINARY;
    /* A trace that was closed counts as a crash only if the program itself has marked it as one. */
    if (seen->preamble.state != GCT_FILE_OPEN)
        return GCT_OUTCOME_CRASH;
    if (process.state == GCT_SENDER_RUNNING || (has_status && process.wait_status == 0))
        return GCT_OUTCOME_ORDINARY;
    return has_status && process.is_program ? GCT_OUTCOME_CRASH : GCT_OUTCOME_POSSIBLE_CRASH;
}

static void classify(gct_run_traces *traces, struct gct_run_trace *trace,
                     const struct file_state *seen, struct gct_sender_status process)
{
    enum gct_outcome outcome = outcome_of(seen, process);
    trace->outcome = outcome;
    trace->wait_status = process.state == GCT_SENDER_ENDED ? process.wait_status : 0;
    gct_notes_forget(traces->notes, trace->trace_id);
    bool is_kept = outcome != GCT_OUTCOME_ORDINARY;
    if (is_kept != (seen->contents == GCT_HOLDS_CRASH))
        gct_mark_ending(trace->path, trace->trace_id, is_kept);

    /* The first trace of each kept outcome is never removed, since a possible crash may be the
     * first real one. */
    trace->is_removable =
        traces->budget > 0 && !trace->is_first && (!is_kept || traces->has_classified[outcome]);
    traces->has_classified[outcome] = true;
    if (trace->is_removable) {
        g_queue_push_tail(&traces->removable[outcome], trace);
        traces->removable_bytes += trace->bytes;
    }
}

/* On overlayfs the lock belongs to the recorder's descriptor. So a child that was just forked can
 * hold it for a moment after its parent has ended, as when a program becomes a daemon. */
static void await_lock_of_ended_process(gct_run_traces *traces, const struct gct_run_trace *trace)
{
    bool has_ended =
        gct_notes_sender_status(traces->notes, trace->trace_id).state == GCT_SENDER_ENDED;
    for (int i = 0; has_ended && i < WAITS_FOR_LOCK && inspect_file(trace->path).is_recorded; i++)
        g_usleep(WAIT_FOR_LOCK_US);
}

/* Returns true if the trace needs no further scan, because it is classified or has disappeared. */
static bool examine(gct_run_traces *traces, struct gct_run_trace *trace, bool is_last_scan)
{
    if (is_last_scan)
        await_lock_of_ended_process(traces, trace);
    struct file_state seen = inspect_file(trace->path);
    if (seen.preamble.trace_id != trace->trace_id) {
        forget(traces, trace);
        return true;
    }
    /* On a file system without locks, a trace that is being recorded looks like an ended one. */
    if (seen.is_recorded || (!seen.can_be_locked && !is_last_scan))
        return false;
    /* On overlayfs, a trace also looks ended if the program has just closed its descriptor. */
    trace->is_recorded_unlocked =
        seen.preamble.state == GCT_FILE_OPEN &&
        gct_notes_sender_maps(traces->notes, trace->trace_id, trace->path);
    if (trace->is_recorded_unlocked)
        return false;
    /* Rewrite the file only if that saves at least a tenth, as the recorder does when it closes a
     * trace. */
    if (!trace->has_ended && seen.idle_bytes >= seen.preamble.length / 10)
        g_queue_push_tail(&traces->with_rings, trace);
    trace->has_ended = true;
    trace->has_failed = seen.preamble.state == GCT_FILE_FAILED;
    trace->bytes = seen.bytes;

    /* A process that has closed its trace can still crash. */
    struct gct_sender_status process = gct_notes_sender_status(traces->notes, trace->trace_id);
    bool may_change = process.state == GCT_SENDER_EXITING ||
                      (process.state == GCT_SENDER_RUNNING && seen.preamble.state != GCT_FILE_OPEN);
    if (may_change && !is_last_scan)
        return false;
    classify(traces, trace, &seen, process);
    return true;
}

static void remove_trace(gct_run_traces *traces, struct gct_run_trace *trace)
{
    if (!traces->has_removed)
        gct_tell(
            "the traces of ended processes have reached %u times the limit, so the oldest are "
            "removed from now on. The traces of the first process and of the first crash are kept",
            GCT_LIMITS_FOR_ENDED_TRACES);
    traces->has_removed = true;
    if (inspect_file(trace->path).preamble.trace_id == trace->trace_id)
        unlink(trace->path);
    forget(traces, trace);
}

/* Removes ordinary traces first and those of crashes last. The newest trace of each outcome stays,
 * even if it exceeds the budget by itself. */
static void keep_to_budget(gct_run_traces *traces)
{
    for (size_t outcome = 0; outcome < GCT_OUTCOMES; outcome++)
        while (traces->removable_bytes > traces->budget && traces->removable[outcome].length > 1)
            remove_trace(traces, g_queue_peek_head(&traces->removable[outcome]));
}

static void scan_traces(gct_run_traces *traces, bool is_last)
{
    find_new_traces(traces);
    for (GList *link = traces->unclassified.head, *next = NULL; link; link = next) {
        next = link->next;
        if (examine(traces, link->data, is_last))
            g_queue_delete_link(&traces->unclassified, link);
    }
}

/* Rewrites some ended traces without their rings. A rewrite mostly waits for the disk, so several
 * run at once to keep up with the program. The newest come first, because under a size limit the
 * oldest may be removed before their turn. */
static void drop_some_rings(gct_run_traces *traces)
{
    keep_to_budget(traces);
    struct gct_run_trace *chosen[REWRITES_AT_ONCE];
    struct gct_rewrite rewrites[REWRITES_AT_ONCE];
    guint count = MIN(traces->with_rings.length, REWRITES_AT_ONCE);
    for (guint i = 0; i < count; i++) {
        chosen[i] = g_queue_pop_tail(&traces->with_rings);
        gct_begin_dropping_rings(&rewrites[i], chosen[i]->path);
    }
    for (guint i = 0; i < count; i++) {
        struct gct_run_trace *trace = chosen[i];
        gct_finish_rewrite(&rewrites[i], trace->trace_id);
        /* Measure the file again. The events from the rings take room in blocks, and if the rewrite
         * failed, the rings are still there. */
        struct file_state seen = inspect_file(trace->path);
        uint64_t bytes = seen.bytes + seen.idle_bytes;
        if (trace->is_removable)
            traces->removable_bytes += bytes - trace->bytes;
        trace->bytes = bytes;
    }
    keep_to_budget(traces);
}

/* Returns false once the thread has been told to stop. */
static bool sleep_until_next_scan(gct_run_traces *traces, int least_ms)
{
    struct pollfd wakers[] = {{traces->stop_fd, POLLIN, 0},
                              {gct_notes_descriptor(traces->notes), POLLIN, 0}};
    if (traces->with_rings.length > 0)
        return poll(wakers, 1, 0) <= 0;
    /* A note arrives just before its trace gets its file name, so we scan again soon after one. */
    bool is_busy = traces->unclassified.length > 1 || traces->was_woken;
    poll(wakers, 1, least_ms);
    poll(wakers, 2, is_busy ? BUSY_PERIOD_MS : IDLE_PERIOD_MS);
    traces->was_woken = wakers[1].revents != 0;
    return wakers[0].revents == 0;
}

static gint64 thread_cpu_us(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (gint64)used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
}

static void *watch(void *argument)
{
    gct_run_traces *traces = argument;
    for (int sleep_ms = 0; sleep_until_next_scan(traces, sleep_ms);) {
        gint64 start_us = thread_cpu_us();
        scan_traces(traces, false);
        sleep_ms = (int)((thread_cpu_us() - start_us) * SLEEP_FACTOR / 1000) + 1;
        drop_some_rings(traces);
    }
    return NULL;
}

/* If the thread made `record` run out of memory and die, the program would be killed too. */
static bool has_room_for_thread(void)
{
    struct gct_descriptor usage = {0};
    bool has_room = gct_address_limit_allows_start(&usage, WATCHING_BYTES);
    gct_descriptor_close(&usage);
    return has_room;
}

void gct_run_traces_watch(gct_run_traces *traces)
{
    /* We need a descriptor for each running process. The program has started already, so it does
     * not inherit this higher limit. */
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
    /* Without the thread, all the work is done when the program has ended. */
    traces->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (traces->stop_fd >= 0 && has_room_for_thread())
        traces->thread = g_thread_try_new("traces", watch, traces, NULL);
}

void gct_run_traces_stop_watching(gct_run_traces *traces)
{
    if (traces->stop_fd < 0)
        return;
    eventfd_write(traces->stop_fd, 1);
    g_clear_pointer(&traces->thread, g_thread_join);
    close(traces->stop_fd);
}

GList *gct_run_traces_finish(gct_run_traces *traces)
{
    /* The program may have moved a trace away, and another may have taken its name. */
    g_autoptr(GList) known = g_hash_table_get_values(traces->by_path);
    for (const GList *link = known; link; link = link->next) {
        struct gct_run_trace *trace = link->data;
        if (inspect_file(trace->path).preamble.trace_id == trace->trace_id)
            continue;
        g_queue_remove(&traces->unclassified, trace);
        forget(traces, trace);
    }
    g_hash_table_remove_all(traces->other_runs);
    scan_traces(traces, true);
    do
        drop_some_rings(traces);
    while (traces->with_rings.length > 0);
    return g_hash_table_get_values(traces->by_path);
}
