/* Finds the trace that a process records.
 *
 * A recorder maps the first page of its trace, shared and writable, for as long as it records. No
 * reader does that and no child inherits the mapping, so it tells the recording process from all
 * others that have the file open. It is also still there if the program closes its descriptors. */
#include "cli/running/recording.h"

#include "cli/command.h"
#include "cli/running/processes.h"
#include "cli/values.h"
#include "container/file_io.h"
#include "read/probe.h"
#include "record/os.h"
#include "record/output_path.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED_SUFFIX " (deleted)"
#define LOOK_AGAIN_US 20000

/* A new process may be a shell that has yet to execute `record`. One that has the recorder's
 * settings gets longer, since its runtime may be slow to start. */
#define PATIENCE_NS (2 * GCT_NS_PER_S)
#define PATIENCE_WITH_SETTINGS_NS (10 * GCT_NS_PER_S)

/* What one look at a process and its descendants has found. */
struct search {
    GArray *found;     /* of gct_recording; those without a recording process above them */
    guint below_found; /* how many more there are */
    int hidden_pid;    /* a process whose files we may not see, or 0 */
    int lost_pid;      /* a process whose trace we cannot open, or 0 */
    int lost_errno;
};

/* A mapping that may be a recorder's. */
struct mapping {
    char *range; /* its name in /proc/PID/map_files */
    char *path;
};

void gct_recording_clear(gct_recording *recording)
{
    if (recording->pid)
        close(recording->fd);
    g_free(recording->path);
    g_free(recording->name);
    *recording = (gct_recording){0};
}

/* A line of /proc/PID/maps is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool parse_mapping(const char *line, struct mapping *mapping)
{
    static const char shared_from_start[] = " rw-s 00000000 ";
    char *rest = NULL;
    uint64_t start = g_ascii_strtoull(line, &rest, 16);
    uint64_t end = *rest == '-' ? g_ascii_strtoull(rest + 1, &rest, 16) : start;
    const char *path = strchr(rest, '/');
    if (end - start != (uint64_t)sysconf(_SC_PAGESIZE) ||
        !g_str_has_prefix(rest, shared_from_start) || !path)
        return false;
    /* The kernel escapes only line feeds. */
    g_auto(GStrv) lines = g_strsplit(path, "\\012", -1);
    mapping->path = g_strjoinv("\n", lines);
    mapping->range = g_strdup_printf("%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", start, end);
    return true;
}

/* Returns a descriptor, or -1 with errno set. It is ENOEXEC if the file is not this process's
 * trace. */
static int open_trace_of(int pid, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    errno = ENOEXEC;
    /* Merely opening a device can have effects. */
    int fd =
        S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    struct gct_preamble preamble;
    if (fd < 0 || (gct_read_preamble(fd, &preamble) &&
                   gct_trace_id_is_of(preamble.trace_id, gct_process_own_id(pid))))
        return fd;
    close(fd);
    errno = ENOEXEC;
    return -1;
}

/* Tries each way to the mapped file, and returns as open_trace_of does. Only the descriptors and
 * map_files reach a deleted file, and map_files needs privileges. */
static int open_mapped(int pid, const char *folder, const struct mapping *mapping)
{
    g_auto(GStrv) descriptors = gct_process_descriptors(pid, mapping->path);
    g_autofree char *in_its_root = g_build_filename(folder, "root", mapping->path, NULL);
    g_autofree char *as_mapped = g_build_filename(folder, "map_files", mapping->range, NULL);
    const char *ways[] = {*descriptors, as_mapped, in_its_root, mapping->path};
    int error = ENOENT;
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        int fd = ways[i] ? open_trace_of(pid, ways[i]) : -1;
        if (fd >= 0)
            return fd;
        if (ways[i] && error == ENOENT && (errno == ENOEXEC || errno == EACCES))
            error = errno;
    }
    errno = error;
    return -1;
}

/* Anonymous shared memory is listed as a deleted file too. */
static bool is_shared_memory(const char *path)
{
    return g_str_has_prefix(path, "/memfd:") || g_str_has_prefix(path, "/SYSV") ||
           strcmp(path, "/dev/zero" DELETED_SUFFIX) == 0;
}

static bool has_settings(int pid)
{
    return gct_process_has_variable(pid, GCT_SETTINGS_VARIABLE, NULL);
}

static bool take_mapping(struct search *search, int pid, const char *folder,
                         const struct mapping *mapping, gct_recording *recording)
{
    /* A trace that still has its temporary name is about to get its real one. */
    if (is_shared_memory(mapping->path) || gct_is_temporary_name(strrchr(mapping->path, '/') + 1))
        return false;
    int fd = open_mapped(pid, folder, mapping);
    if (fd >= 0) {
        *recording = (gct_recording){g_strdup_printf("/proc/self/fd/%d", fd),
                                     g_strdup(mapping->path), pid, fd};
        return true;
    }
    int error = errno;
    if (error != ENOEXEC && has_settings(pid)) {
        search->lost_pid = pid;
        search->lost_errno = error;
    }
    return false;
}

static bool find_own_recording(struct search *search, int pid, gct_recording *recording)
{
    g_autofree char *folder = gct_process_folder(pid);
    g_autofree char *path = g_build_filename(folder, "maps", NULL);
    g_autofree char *maps = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &maps, NULL, &error) && !search->hidden_pid &&
        (error->code == G_FILE_ERROR_ACCES || error->code == G_FILE_ERROR_PERM))
        search->hidden_pid = pid;
    bool is_found = false;
    for (char *rest = maps; rest && !is_found;) {
        struct mapping mapping;
        if (!parse_mapping(strsep(&rest, "\n"), &mapping))
            continue;
        is_found = take_mapping(search, pid, folder, &mapping, recording);
        g_free(mapping.range);
        g_free(mapping.path);
    }
    return is_found;
}

static void search_tree(struct search *search, const GArray *tree)
{
    g_array_set_size(search->found, 0);
    *search = (struct search){.found = search->found};
    bool *is_covered = g_new0(bool, tree->len);
    for (guint i = 0; i < tree->len; i++) {
        struct gct_tree_process process = g_array_index(tree, struct gct_tree_process, i);
        gct_recording recording = {0};
        bool records = find_own_recording(search, process.pid, &recording);
        if (records && is_covered[process.parent]) {
            search->below_found++;
            gct_recording_clear(&recording);
        } else if (records) {
            g_array_append_val(search->found, recording);
        }
        is_covered[i] = records || is_covered[process.parent];
        /* The user has named the very process. */
        if (records && i == 0)
            break;
    }
    g_free(is_covered);
}

static bool may_yet_record(const GArray *tree, uint64_t waited_ns)
{
    for (guint i = 0; i < tree->len; i++) {
        int pid = g_array_index(tree, struct gct_tree_process, i).pid;
        uint64_t age_ns = 0;
        if (pid == getpid() || !gct_process_age(pid, &age_ns))
            continue;
        uint64_t passed_ns = MAX(age_ns, waited_ns);
        if (passed_ns < PATIENCE_NS || (passed_ns < PATIENCE_WITH_SETTINGS_NS && has_settings(pid)))
            return true;
    }
    return false;
}

static void search_patiently(struct search *search, int pid, bool may_wait)
{
    for (uint64_t start_ns = gct_monotonic_ns();; g_usleep(LOOK_AGAIN_US)) {
        g_autoptr(GArray) tree = gct_process_tree(pid);
        search_tree(search, tree);
        if (search->found->len > 0 || !may_wait || search->hidden_pid == pid ||
            !may_yet_record(tree, gct_monotonic_ns() - start_ns))
            return;
    }
}

static bool any_has_settings(int pid)
{
    g_autoptr(GArray) tree = gct_process_tree(pid);
    for (guint i = 0; i < tree->len; i++)
        if (has_settings(g_array_index(tree, struct gct_tree_process, i).pid))
            return true;
    return false;
}

static void explain_absence(const struct search *search, int pid)
{
    if (!gct_process_age(pid, &(uint64_t){0}))
        gct_tell("there is no process %d. If it has ended, name its trace instead", pid);
    else if (search->lost_pid)
        gct_tell("cannot open the trace of process %d: %s", search->lost_pid,
                 search->lost_errno == ENOENT ? "it was deleted" : strerror(search->lost_errno));
    else if (search->hidden_pid)
        gct_tell("no permission to look at process %d; run this as its user or as root, or name "
                 "its trace",
                 search->hidden_pid);
    else if (any_has_settings(pid))
        gct_tell("process %d is not recording: its runtime has not started, or is not one that "
                 "gctrail records, or the recording has stopped",
                 pid);
    else
        gct_tell("process %d is not being recorded; start it with `gctrail record`", pid);
}

static void list_choices(const GArray *found, int pid)
{
    gct_tell("%u processes under %d are being recorded; name one of them:", found->len, pid);
    for (guint i = 0; i < found->len; i++) {
        const gct_recording *recording = &g_array_index(found, gct_recording, i);
        g_autofree char *command = gct_process_command(recording->pid);
        gct_tell("  %d  %s  (%s)", recording->pid, command, recording->name);
    }
}

static void clear_item(void *recording)
{
    gct_recording_clear(recording);
}

static bool is_trace_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && gct_probe_file(path) == GCT_FILE_IS_TRACE;
}

static bool has_starting_record(const GArray *tree)
{
    for (guint i = 0; i < tree->len; i++) {
        int pid = g_array_index(tree, struct gct_tree_process, i).pid;
        g_autofree char *command = gct_process_command(pid);
        if (strstr(command, "gctrail record ") && gct_find_recorded_descendant(pid) == 0)
            return true;
    }
    return false;
}

/* After `gctrail record ... &`, the shell starts the next command while the trace does not exist,
 * or is still that of the last run. */
static void await_file(const char *path)
{
    for (uint64_t start_ns = gct_monotonic_ns();; g_usleep(LOOK_AGAIN_US)) {
        g_autoptr(GArray) relatives = gct_process_tree(getppid());
        g_array_remove_index(relatives, 0);
        /* The file is tested last, since a recording that has just begun may have made it. */
        bool is_awaited =
            has_starting_record(relatives) || (access(path, F_OK) != 0 && errno == ENOENT);
        if (!is_awaited || !may_yet_record(relatives, gct_monotonic_ns() - start_ns))
            return;
    }
}

static bool take_path(const char *path, gct_recording *recording)
{
    if (strcmp(path, "-") != 0)
        await_file(path);
    *recording = (gct_recording){.path = g_strdup(path), .name = g_strdup(path)};
    return true;
}

bool gct_recording_find(const char *argument, gct_recording *recording)
{
    *recording = (gct_recording){0};
    uint64_t number = 0;
    if (argument[strspn(argument, "0123456789")] || !gct_parse_count(argument, &number) ||
        number == 0 || number > INT_MAX)
        return take_path(argument, recording);

    int pid = (int)number;
    bool names_trace = is_trace_file(argument);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(gct_recording));
    g_array_set_clear_func(found, clear_item);
    struct search search = {.found = found};
    search_patiently(&search, pid, !names_trace);
    if (found->len == 0 && names_trace)
        return take_path(argument, recording);
    if (names_trace)
        gct_tell("taking %s as a process id; for the trace of that name, write ./%s", argument,
                 argument);
    if (found->len == 0)
        explain_absence(&search, pid);
    if (found->len > 1)
        list_choices(found, pid);
    if (found->len != 1)
        return false;

    *recording = g_array_index(found, gct_recording, 0);
    g_array_index(found, gct_recording, 0) = (gct_recording){0};
    if (search.below_found > 0)
        gct_tell("taking process %d. For one of the recorded processes that it has started, name "
                 "that one's id",
                 recording->pid);
    return true;
}

int gct_find_recorded_descendant(int pid)
{
    g_autoptr(GArray) tree = gct_process_tree(pid);
    for (guint i = 1; i < tree->len; i++) {
        g_auto(gct_recording) recording = {0};
        if (find_own_recording(&(struct search){0},
                               g_array_index(tree, struct gct_tree_process, i).pid, &recording))
            return recording.pid;
    }
    return 0;
}
