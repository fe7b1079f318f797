#include "record/thread_list.h"

#include "record/os.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdalign.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_still_open(const struct gct_thread_list *list)
{
    return list->is_open && gct_descriptor_is(list->fd, list->device, list->inode);
}

static bool open_list(struct gct_thread_list *list)
{
    list->is_open = false;
    int fd = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    fd = gct_move_descriptor_high(fd);
    struct stat status = {0};
    fstat(fd, &status);
    *list = (struct gct_thread_list){true, fd, status.st_dev, status.st_ino};
    return true;
}

/* 0 for the entries . and .. */
static uint32_t thread_named(const char *name)
{
    uint32_t thread = 0;
    for (; *name >= '0' && *name <= '9'; name++)
        thread = thread * 10 + (uint32_t)(*name - '0');
    return thread;
}

size_t gct_thread_list_count(const struct gct_thread_list *list)
{
    /* The folder has a link for each thread, and two more. */
    struct stat status;
    return is_still_open(list) && fstat(list->fd, &status) == 0 && status.st_nlink > 2
               ? status.st_nlink - 2
               : 0;
}

void gct_thread_list_visit(struct gct_thread_list *list, void (*visit)(uint32_t thread, void *data),
                           void *data)
{
    if (!(is_still_open(list) || open_list(list)) || lseek(list->fd, 0, SEEK_SET) != 0)
        return;
    alignas(struct dirent64) char entries[4096];
    for (ssize_t length = 0; (length = getdents64(list->fd, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            uint32_t thread = thread_named(entry->d_name);
            if (thread != 0)
                visit(thread, data);
            at += entry->d_reclen;
        }
    }
}

void gct_thread_list_close(struct gct_thread_list *list)
{
    if (is_still_open(list))
        close(list->fd);
    list->is_open = false;
}
