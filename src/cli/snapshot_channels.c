/* Searches /proc for descriptors that lead to a snapshot request channel. */
#include "cli/snapshot_channels.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool leads_to_channel(const char *link)
{
    g_autofree char *target = g_file_read_link(link, NULL);
    return g_strcmp0(target, "/memfd:" GCT_SNAPSHOT_CHANNEL_NAME " (deleted)") == 0;
}

bool gct_channel_is_still_open(const struct gct_found_channel *found)
{
    return leads_to_channel(found->link);
}

/* The process may have reused the descriptor for another file since we looked. So this checks that
 * the file has the size and the seals of a channel. */
static struct gct_snapshot_channel *map_channel(const char *link, size_t *size)
{
    int fd = open(link, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return NULL;
    struct stat status = {0};
    struct gct_snapshot_channel *channel = MAP_FAILED;
    if (fcntl(fd, F_GET_SEALS) == GCT_SNAPSHOT_CHANNEL_SEALS && fstat(fd, &status) == 0 &&
        status.st_size >= (off_t)offsetof(struct gct_snapshot_channel, announced_signal))
        channel = mmap(NULL, sizeof *channel, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    *size = (size_t)status.st_size;
    if (channel != MAP_FAILED && !atomic_load(&channel->is_open)) {
        munmap(channel, sizeof *channel);
        return NULL;
    }
    return channel == MAP_FAILED ? NULL : channel;
}

static bool add_own_channel(GArray *channels, int pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *link = g_build_filename(folder, name, NULL);
        size_t size = 0;
        struct gct_snapshot_channel *channel =
            leads_to_channel(link) ? map_channel(link, &size) : NULL;
        if (channel) {
            struct gct_found_channel found = {pid, g_steal_pointer(&link), channel,
                                              size >= sizeof *channel};
            g_array_append_val(channels, found);
            return true;
        }
    }
    return false;
}

static void add_children(GQueue *pids, int pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, "children", NULL);
        g_autofree char *children = NULL;
        if (!g_file_get_contents(path, &children, NULL, NULL))
            continue;
        char *rest = children;
        for (long child = 0; (child = strtol(rest, &rest, 10)) > 0;)
            g_queue_push_tail(pids, GINT_TO_POINTER(child));
    }
}

static void clear_channel(void *item)
{
    struct gct_found_channel *found = item;
    munmap(found->channel, sizeof *found->channel);
    g_free(found->link);
}

GArray *gct_find_channels(int pid, int *error)
{
    GArray *channels = g_array_new(FALSE, FALSE, sizeof(struct gct_found_channel));
    g_array_set_clear_func(channels, clear_channel);
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    *error = access(folder, R_OK) == 0 ? 0 : errno;
    if (*error || add_own_channel(channels, pid))
        return channels;
    GQueue pids = G_QUEUE_INIT;
    add_children(&pids, pid);
    for (int next = 0; (next = GPOINTER_TO_INT(g_queue_pop_head(&pids))) > 0;) {
        add_own_channel(channels, next);
        add_children(&pids, next);
    }
    return channels;
}
