/* Finds libgc's marker threads. libgc does not list them, and many builds do not name them. But it
 * starts them with a distinctive signal mask, which blocks every signal except the two that it uses
 * to stop and restart threads. */
#include "markers.h"

#include "libgc.h"

#include <gctrail/record.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_MARKERS 64U /* libgc allows 16 unless it is built otherwise */
#define BIT_OF(signal) ((uint64_t)1 << ((signal)-1))

/* The process whose markers have been named. A forked child starts markers of its own. */
static pid_t named_in;

static bool has_markers_mask(uint64_t blocked)
{
    uint64_t libgcs = BIT_OF(LIBGC(get_suspend_signal)()) | BIT_OF(LIBGC(get_thr_restart_signal)());
    uint64_t others = (BIT_OF(SIGSYS + 1) - 1) & ~(BIT_OF(SIGKILL) | BIT_OF(SIGSTOP) | libgcs);
    return (blocked & (libgcs | others)) == others;
}

static bool is_marker(int tasks, uint64_t thread)
{
    static const char label[] = "\nSigBlk:";
    static char text[4096]; /* libgc's lock guards it */
    snprintf(text, sizeof text, "%llu/status", (unsigned long long)thread);
    int file = openat(tasks, text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    const char *line = strstr(text, label);
    return line && has_markers_mask(strtoull(line + strlen(label), NULL, 16));
}

/* Returns how many threads have the markers' mask, and stores the first MAX_MARKERS of them. */
static size_t find_markers(int tasks, uint64_t markers[MAX_MARKERS])
{
    size_t count = 0;
    _Alignas(struct dirent64) char entries[512];
    for (ssize_t length = 0; (length = getdents64(tasks, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < length; at += ((struct dirent64 *)&entries[at])->d_reclen) {
            uint64_t thread = strtoull(((struct dirent64 *)&entries[at])->d_name, NULL, 10);
            if (thread != 0 && is_marker(tasks, thread) && count++ < MAX_MARKERS)
                markers[count - 1] = thread;
        }
    }
    return count;
}

static void name_among(int tasks)
{
    uint64_t markers[MAX_MARKERS];
    size_t count = find_markers(tasks, markers);
    /* If one of the program's threads has the same mask, we cannot tell which are the markers. */
    if (count != (size_t)LIBGC(get_parallel)() || count > MAX_MARKERS)
        return;
    for (size_t i = 0; i < count; i++)
        gct_emit_thread_name(markers[i], "libgc marker");
}

void gct_boehm_name_markers(void)
{
    if (!gct_wants(GCT_LEVEL_GC) || LIBGC(get_parallel)() == 0 || named_in == getpid())
        return;
    named_in = getpid();
    int saved = errno;
    int tasks = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (tasks >= 0) {
        name_among(tasks);
        close(tasks);
    }
    errno = saved;
}
