#include "record/thread_list.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdalign.h>
#include <unistd.h>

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
    return list->folder.is_open ? gct_count_threads() : 0;
}

void gct_thread_list_visit(struct gct_thread_list *list, void (*visit)(uint32_t thread, void *data),
                           void *data)
{
    if (!gct_descriptor_keep_open(&list->folder, "/proc/self/task", O_RDONLY | O_DIRECTORY) ||
        lseek(list->folder.fd, 0, SEEK_SET) != 0)
        return;
    alignas(struct dirent64) char entries[4096];
    for (ssize_t length = 0; (length = getdents64(list->folder.fd, entries, sizeof entries)) > 0;) {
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
    gct_descriptor_close(&list->folder);
}
