#include "cli/desks.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool leads_to_desk(const char *link)
{
    g_autofree char *target = g_file_read_link(link, NULL);
    return g_strcmp0(target, "/memfd:" GCT_DESK_NAME " (deleted)") == 0;
}

bool gct_desk_is_attended(const struct gct_found_desk *found)
{
    return leads_to_desk(found->link);
}

/* The descriptor may have become another file's by now; only a desk has its size and seals. */
static struct gct_desk *map_desk(const char *link)
{
    int fd = open(link, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return NULL;
    struct stat status;
    struct gct_desk *desk = MAP_FAILED;
    if (fcntl(fd, F_GET_SEALS) == GCT_DESK_SEALS && fstat(fd, &status) == 0 &&
        status.st_size == sizeof *desk)
        desk = mmap(NULL, sizeof *desk, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (desk != MAP_FAILED && !atomic_load(&desk->is_open)) {
        munmap(desk, sizeof *desk);
        return NULL;
    }
    return desk == MAP_FAILED ? NULL : desk;
}

static bool add_own_desk(GArray *desks, int pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *link = g_build_filename(folder, name, NULL);
        struct gct_desk *desk = leads_to_desk(link) ? map_desk(link) : NULL;
        if (desk) {
            g_array_append_vals(desks, &(struct gct_found_desk){pid, g_steal_pointer(&link), desk},
                                1);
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

static void clear_desk(void *item)
{
    struct gct_found_desk *found = item;
    munmap(found->desk, sizeof *found->desk);
    g_free(found->link);
}

GArray *gct_find_desks(int pid, int *error)
{
    GArray *desks = g_array_new(FALSE, FALSE, sizeof(struct gct_found_desk));
    g_array_set_clear_func(desks, clear_desk);
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    *error = access(folder, R_OK) == 0 ? 0 : errno;
    if (*error || add_own_desk(desks, pid))
        return desks;
    GQueue pids = G_QUEUE_INIT;
    add_children(&pids, pid);
    for (int next = 0; (next = GPOINTER_TO_INT(g_queue_pop_head(&pids))) > 0;) {
        add_own_desk(desks, next);
        add_children(&pids, next);
    }
    return desks;
}
