/* Searches /proc for descriptors that lead to a snapshot request channel. */
#include "cli/running/snapshot_channels.h"

#include "cli/running/processes.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHANNEL_LINK "/memfd:" GCT_SNAPSHOT_CHANNEL_NAME " (deleted)"

bool gct_channel_is_still_open(const struct gct_found_channel *found)
{
    g_autofree char *target = g_file_read_link(found->link, NULL);
    return g_strcmp0(target, CHANNEL_LINK) == 0;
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
    g_auto(GStrv) links = gct_process_descriptors(pid, CHANNEL_LINK);
    for (char **link = links; *link; link++) {
        size_t size = 0;
        struct gct_snapshot_channel *channel = map_channel(*link, &size);
        if (channel) {
            struct gct_found_channel found = {pid, g_strdup(*link), channel,
                                              size >= sizeof *channel};
            g_array_append_val(channels, found);
            return true;
        }
    }
    return false;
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
    *error = gct_process_access(pid);
    if (*error || add_own_channel(channels, pid))
        return channels;
    g_autoptr(GArray) tree = gct_process_tree(pid);
    for (guint i = 1; i < tree->len; i++)
        add_own_channel(channels, g_array_index(tree, struct gct_tree_process, i).pid);
    return channels;
}
