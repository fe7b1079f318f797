/* Opens a perf event that signals its thread. The timer is the event's mapped page, which keeps the
 * event alive once its descriptor is closed. */
#include "record/sampler/perf_timer.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool direct_signal(int fd, uint32_t thread, int signal)
{
    const struct f_owner_ex owner = {F_OWNER_TID, (pid_t)thread};
    return fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, signal) == 0 &&
           fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

gct_perf_timer *gct_perf_timer_start(uint32_t thread, uint64_t period_ns, int signal)
{
    /* A filter that the program has inherited may kill it for this system call. */
    if (prctl(PR_GET_SECCOMP) > 0)
        return NULL;
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = period_ns,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *page = direct_signal(fd, thread, signal)
                     ? mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
    close(fd);
    return page == MAP_FAILED ? NULL : page;
}

void gct_perf_timer_stop(gct_perf_timer *timer)
{
    if (timer)
        munmap(timer, (size_t)getpagesize());
}
