/* Reads the folders and files under /proc; see processes.h. */
#include "cli/running/processes.h"

#include "record/os.h"
#include "record/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MAX_READINGS 200
#define BETWEEN_READINGS_US 5000

/* Returns NULL if the file cannot be read. `length` may be NULL. */
static char *read_file(const char *folder, const char *name, gsize *length)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *contents = NULL;
    g_file_get_contents(path, &contents, length, NULL);
    return contents;
}

/* Returns the paths of everything in `folder`/`name`. */
static GStrv list_folder(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    GPtrArray *paths = g_ptr_array_new();
    for (const char *entry = NULL; listing && (entry = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(path, entry, NULL));
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, FALSE);
}

static GStrv list_threads(int pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d", pid);
    return list_folder(folder, "task");
}

static void add_children(GArray *tree, guint parent)
{
    g_auto(GStrv) threads = list_threads(g_array_index(tree, struct gct_tree_process, parent).pid);
    for (char **thread = threads; *thread; thread++) {
        g_autofree char *children = read_file(*thread, "children", NULL);
        char *rest = children;
        for (long pid = 0; rest && (pid = strtol(rest, &rest, 10)) > 0;) {
            struct gct_tree_process child = {(int)pid, parent};
            g_array_append_val(tree, child);
        }
    }
}

GArray *gct_process_tree(int pid)
{
    GArray *tree = g_array_new(FALSE, FALSE, sizeof(struct gct_tree_process));
    struct gct_tree_process root = {pid, 0};
    g_array_append_val(tree, root);
    for (guint i = 0; i < tree->len; i++)
        add_children(tree, i);
    return tree;
}

char *gct_process_folder(int pid)
{
    struct gct_process_status status;
    if (gct_process_read_status(pid, &status) && status.state == 'Z') {
        g_auto(GStrv) threads = list_threads(pid);
        /* The main thread is listed first. */
        if (g_strv_length(threads) > 1)
            return g_strdup(threads[1]);
    }
    return g_strdup_printf("/proc/%d", pid);
}

int gct_process_access(int pid)
{
    g_autofree char *folder = gct_process_folder(pid);
    g_autofree char *descriptors = g_build_filename(folder, "fd", NULL);
    return access(descriptors, R_OK) == 0 ? 0 : errno;
}

GStrv gct_process_descriptors(int pid, const char *target)
{
    g_autofree char *folder = gct_process_folder(pid);
    g_auto(GStrv) links = list_folder(folder, "fd");
    g_autoptr(GStrvBuilder) matching = g_strv_builder_new();
    for (char **link = links; *link; link++) {
        g_autofree char *text = g_file_read_link(*link, NULL);
        if (g_strcmp0(text, target) == 0)
            g_strv_builder_add(matching, *link);
    }
    return g_strv_builder_end(matching);
}

static bool lists_variable(const char *environment, size_t length, const char *variable,
                           const char *value)
{
    size_t name_length = strlen(variable);
    for (const char *at = environment; at < environment + length; at += strlen(at) + 1)
        if (strncmp(at, variable, name_length) == 0 && at[name_length] == '=')
            return !value || strcmp(at + name_length + 1, value) == 0;
    return false;
}

/* A process's environment reads as empty during an exec, which is just where it is likely to be
 * when the shell that started it ends. So we retry for a while as long as the process is busy. */
bool gct_process_has_variable(int pid, const char *variable, const char *value)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d", pid);
    int idle_readings = 0;
    for (int reading = 0; reading < MAX_READINGS && idle_readings < 2; reading++) {
        gsize length = 0;
        g_autofree char *environment = read_file(folder, "environ", &length);
        struct gct_process_status status;
        if (!environment || !gct_process_read_status(pid, &status) || status.is_exiting)
            return false;
        if (length > 0)
            return lists_variable(environment, length, variable, value);
        if (status.state == 'R' || status.state == 'D')
            g_usleep(BETWEEN_READINGS_US);
        else
            idle_readings++;
    }
    return false;
}

char *gct_process_command(int pid)
{
    g_autofree char *folder = gct_process_folder(pid);
    gsize length = 0;
    char *command = read_file(folder, "cmdline", &length);
    for (gsize i = 0; command && i < length; i++)
        if (command[i] == '\0')
            command[i] = ' ';
    return command ? g_strchomp(command) : g_strdup("");
}

int gct_process_own_id(int pid)
{
    static const char key[] = "\nNStgid:";
    g_autofree char *folder = g_strdup_printf("/proc/%d", pid);
    g_autofree char *status = read_file(folder, "status", NULL);
    char *rest = status ? strstr(status, key) : NULL;
    /* The line has an id for each namespace, and the innermost is the last. */
    for (rest = rest ? rest + strlen(key) : NULL; rest && *rest == '\t';)
        pid = (int)strtol(rest, &rest, 10);
    return pid;
}

bool gct_process_age(int pid, uint64_t *age_ns)
{
    struct gct_process_status status;
    struct timespec now;
    if (!gct_process_read_status(pid, &status) || clock_gettime(CLOCK_BOOTTIME, &now) != 0)
        return false;
    uint64_t now_ns = (uint64_t)now.tv_sec * GCT_NS_PER_S + (uint64_t)now.tv_nsec;
    uint64_t start_ns = status.start_ticks * (GCT_NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
    *age_ns = now_ns - MIN(now_ns, start_ns);
    g_auto(GStrv) threads = list_threads(pid);
    return status.state != 'Z' || g_strv_length(threads) > 1;
}
