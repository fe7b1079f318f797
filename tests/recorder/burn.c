/* Uses up CPU time, and counts the samples that a trace has of it. */
#include "recorder/burn.h"

#include "record/sampler/account.h"

#include <time.h>
#include <unistd.h>

static uint64_t microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static uint64_t cpu_microseconds(void)
{
    return microseconds(CLOCK_THREAD_CPUTIME_ID);
}

void burn(unsigned milliseconds)
{
    /* Reading the CPU clock lets the scheduler switch threads between two ticks. A thread that read
     * it at regular intervals could fall into step with the ticks, miss them, and get no samples.
     * So we read it again only when all the remaining time could have been used. */
    uint64_t end = cpu_microseconds() + milliseconds * 1000;
    for (uint64_t now; (now = cpu_microseconds()) < end;)
        for (gint64 until = g_get_monotonic_time() + (gint64)(end - now);
             g_get_monotonic_time() < until;)
            continue;
}

unsigned burn_between_ticks(unsigned milliseconds)
{
    uint64_t tick = gct_kernel_tick_ns() / 1000;
    unsigned interruptions = 0;
    for (uint64_t end = cpu_microseconds() + milliseconds * 1000; cpu_microseconds() < end;) {
        /* The coarse clock steps at each tick. */
        for (uint64_t coarse = microseconds(CLOCK_MONOTONIC_COARSE);
             microseconds(CLOCK_MONOTONIC_COARSE) == coarse;)
            interruptions += usleep((useconds_t)(tick / 10)) != 0;
        for (uint64_t until = microseconds(CLOCK_MONOTONIC) + tick / 3;
             microseconds(CLOCK_MONOTONIC) < until;)
            continue;
    }
    return interruptions;
}

uint64_t samples_of(const char *path, uint64_t thread)
{
    struct events events = {.reader = open_whole_trace(path, GCT_ENDING_CLOSED)};
    uint64_t count = 0;
    for (const struct gct_event *event; (event = next_of_kind(&events, GCT_EV_cpu_sample));)
        count += thread == 0 || event->thread == thread;
    gct_reader_close(events.reader);
    return count;
}

uint64_t lost_in(const char *path)
{
    gct_reader *reader = open_whole_trace(path, GCT_ENDING_CLOSED);
    uint64_t lost = gct_reader_info(reader)->lost;
    gct_reader_close(reader);
    return lost;
}

uint64_t unsampled_ms_in(const char *path, bool blocked)
{
    struct events events = {.reader = open_whole_trace(path, GCT_ENDING_CLOSED)};
    uint64_t total_ns = 0;
    for (const struct gct_event *event; (event = next_of_kind(&events, GCT_EV_cpu_unsampled));)
        if ((event->as.cpu_unsampled.blocked != 0) == blocked)
            total_ns += event->as.cpu_unsampled.duration_ns;
    gct_reader_close(events.reader);
    return total_ns / 1000000;
}
