/* Gives a finished trace as one instalment and a running one through its follower, and sleeps until
 * the file changes. */
#include "read/tail.h"

#include "read/gct/follower.h"

#include <sys/inotify.h>
#include <unistd.h>

/* The kernel does not report the end of a lock, nor writes from another machine, so a sleep never
 * lasts longer than this. */
#define WATCHED_SLEEP_MS 200
/* The number of inotify instances is limited, so there may be none to be had. */
#define UNWATCHED_SLEEP_MS 25
/* A busy recorder commits hundreds of times a second, and few large instalments cost less than many
 * small ones. So a wait lasts until this long after the last instalment. Under a size limit it is
 * shorter, if the fastest recorder could use up the limit meanwhile. */
#define LONGEST_REST_MS 100
#define FASTEST_BYTES_PER_MS (2U << 20)

struct gct_tail {
    gct_reader *reader;
    gct_follower *follower; /* NULL unless the trace is live */
    bool has_waited;
    int64_t rest_ms;
    int64_t rests_until_ms; /* on the monotonic clock */
    int watch_fd;           /* or -1 */
    struct gct_instalment instalment;
};

static int watch_writes(int fd)
{
    /* This path leads to the open file, whatever its name is by now. */
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    int watch_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (watch_fd < 0 || inotify_add_watch(watch_fd, path, IN_MODIFY) >= 0)
        return watch_fd;
    close(watch_fd);
    return -1;
}

gct_tail *gct_tail_of(gct_reader *reader)
{
    gct_tail *tail = g_new(gct_tail, 1);
    *tail = (gct_tail){.reader = reader, .watch_fd = -1};
    struct gct_trace *trace = gct_reader_trace(reader);
    if (trace->is_followed)
        tail->follower = gct_follower_new(trace->file);
    const char *limit = gct_reader_property(reader, "limit");
    uint64_t limit_bytes = limit ? g_ascii_strtoull(limit, NULL, 10) : 0;
    tail->rest_ms = limit_bytes > 0
                        ? (int64_t)MIN(limit_bytes / FASTEST_BYTES_PER_MS, LONGEST_REST_MS)
                        : LONGEST_REST_MS;
    return tail;
}

gct_tail *gct_tail_open(const char *path, const struct gct_read_options *options,
                        struct gct_error *error)
{
    gct_reader *reader = gct_reader_open_for(GCT_READING_FOLLOWING, path, options, error);
    return reader ? gct_tail_of(reader) : NULL;
}

void gct_tail_close(gct_tail *tail)
{
    if (!tail)
        return;
    if (tail->watch_fd >= 0)
        close(tail->watch_fd);
    g_clear_pointer(&tail->follower, gct_follower_free);
    gct_reader_close(tail->reader);
    g_free(tail);
}

gct_reader *gct_tail_reader(const gct_tail *tail)
{
    return tail->reader;
}

bool gct_tail_is_live(const gct_tail *tail)
{
    return tail->follower != NULL;
}

unsigned gct_tail_possible_fields(const gct_tail *tail, unsigned kind)
{
    const struct gct_trace *trace = gct_reader_trace(tail->reader);
    const struct gct_native_file *file = tail->follower ? trace->file : NULL;
    unsigned fields = trace->schemas[kind].type.fields_in_trace;
    for (size_t number = 1; file && number < GCT_WIRE_KINDS; number++)
        if (file->header.translations[number].kind == kind)
            fields |= file->header.translations[number].present;
    return fields;
}

void gct_tail_want(gct_tail *tail, const gct_filter *filter)
{
    if (tail->follower)
        gct_follower_want(tail->follower, filter);
}

/* Call this before looking at the file, so that no later write goes unnoticed. */
static void forget_writes(const gct_tail *tail)
{
    /* The kernel merges equal events, so there are very few. */
    char events[16 * sizeof(struct inotify_event)];
    while (tail->watch_fd >= 0 && read(tail->watch_fd, events, sizeof events) == sizeof events)
        continue;
}

const struct gct_instalment *gct_tail_advance(gct_tail *tail)
{
    gct_reader_rewind(tail->reader, NULL);
    forget_writes(tail);
    if (tail->follower)
        tail->instalment = gct_follower_advance(tail->follower);
    else
        tail->instalment = (struct gct_instalment){
            .first_entry = tail->instalment.end_entry, .end_entry = UINT64_MAX, .is_last = true};
    if (!gct_instalment_is_empty(&tail->instalment))
        tail->rests_until_ms = g_get_monotonic_time() / 1000 + tail->rest_ms;
    return &tail->instalment;
}

void gct_tail_wait(gct_tail *tail, struct pollfd *other, int timeout_ms)
{
    bool may_grow = tail->follower && !tail->instalment.is_last;
    /* A tail that never waits needs no watch. The first wait must not sleep, since the watch knows
     * nothing of the writes before it. */
    if (may_grow && !tail->has_waited) {
        tail->watch_fd = watch_writes(gct_reader_trace(tail->reader)->input.fd);
        tail->has_waited = true;
        timeout_ms = 0;
    }
    int longest_ms = tail->watch_fd >= 0 ? WATCHED_SLEEP_MS : UNWATCHED_SLEEP_MS;
    if (tail->instalment.has_backlog || (!tail->follower && !tail->instalment.is_last))
        timeout_ms = 0;
    else if (may_grow && (timeout_ms < 0 || timeout_ms > longest_ms))
        timeout_ms = longest_ms;
    int64_t rest_ms = tail->rests_until_ms - g_get_monotonic_time() / 1000;
    bool rests = may_grow && rest_ms > 0;
    if (rests)
        timeout_ms = (int)MIN(timeout_ms, rest_ms);
    struct pollfd waits[] = {{.fd = may_grow && !rests ? tail->watch_fd : -1, .events = POLLIN},
                             other ? *other : (struct pollfd){.fd = -1}};
    waits[1].revents = 0;
    poll(waits, G_N_ELEMENTS(waits), timeout_ms);
    if (other)
        other->revents = waits[1].revents;
}
