/* Reads the resident size from /proc, or only its peak from getrusage if /proc is not mounted. */
#include "record/resident_size.h"

#include "container/ring.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define KIB 1024U

/* A busy drain makes hundreds of transfers a second, and takes no more than one reading in this
 * time. */
#define READING_INTERVAL_NS (100 * GCT_NS_PER_MS)

/* A change is logged if it is at least this large, and at least this fraction of the size. */
#define LEAST_CHANGE_BYTES (256U << 10)
#define LEAST_CHANGE_DIVISOR 128U

/* The sizes come after the list of the process's groups, which has room here for over a thousand.
 */
#define STATUS_BYTES (16U << 10)

struct usage {
    uint64_t resident;
    uint64_t shared; /* the part of `resident` that is in files or in shared memory */
    uint64_t peak;
};

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a - lesser(a, b);
}

/* Returns 0 unless the text has the whole line. */
static uint64_t bytes_after(const char *text, const char *label)
{
    const char *line = strstr(text, label);
    return line && strchr(line + 1, '\n') ? strtoull(line + strlen(label), NULL, 10) * KIB : 0;
}

/* Returns zeros if /proc is not mounted, or if the main thread has exited. */
static struct usage read_status(struct gct_descriptor *status)
{
    char text[STATUS_BYTES];
    ssize_t length = gct_descriptor_keep_open(status, "/proc/self/status", O_RDONLY)
                         ? pread(status->fd, text, sizeof text - 1, 0)
                         : 0;
    text[length > 0 ? length : 0] = '\0';
    return (struct usage){bytes_after(text, "\nVmRSS:"),
                          bytes_after(text, "\nRssFile:") + bytes_after(text, "\nRssShmem:"),
                          bytes_after(text, "\nVmHWM:")};
}

/* Unlike VmHWM, this figure survives exec, so it may be the peak of the program that started
 * ours. */
static uint64_t peak_since_before_exec(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? (uint64_t)usage.ru_maxrss * KIB : 0;
}

void gct_resident_meter_start(struct gct_resident_meter *meter, const struct gct_settings *settings)
{
    if (!*settings->runtime || settings->discard)
        return;
    meter->mode = settings->order == GCT_ORDER_EXACT ? GCT_LAST_READING_ONLY : GCT_ALL_READINGS;
    meter->shared_at_start = read_status(&meter->status).shared;
    meter->inherited_peak = peak_since_before_exec();
}

void gct_resident_meter_close(struct gct_resident_meter *meter)
{
    gct_descriptor_close(&meter->status);
}

static struct gct_resident_reading take_reading(struct gct_resident_meter *meter, uint64_t now_ns,
                                                uint64_t ring_bytes)
{
    struct usage usage = read_status(&meter->status);
    if (usage.peak == 0) {
        uint64_t peak = peak_since_before_exec();
        usage.peak = peak > meter->inherited_peak ? peak : 0;
    }
    /* The rings become resident page by page as their threads fill them, which would look like a
     * leak. The kernel counts them with the other mapped files. So this may also leave out a
     * library that was loaded later, but never the memory that the program allocates. */
    uint64_t rings = lesser(excess(usage.shared, meter->shared_at_start), ring_bytes);
    return (struct gct_resident_reading){
        excess(usage.resident, rings),
        usage.peak > meter->latest.peak ? usage.peak : meter->latest.peak, now_ns};
}

static bool differs(uint64_t before, uint64_t after)
{
    uint64_t change = excess(before, after) + excess(after, before);
    return change >= LEAST_CHANGE_BYTES && change >= before / LEAST_CHANGE_DIVISOR;
}

bool gct_resident_meter_read(struct gct_resident_meter *meter, uint64_t now_ns, uint64_t ring_bytes,
                             bool last)
{
    bool is_due = last ? meter->mode != GCT_NO_READINGS
                       : meter->mode == GCT_ALL_READINGS && now_ns >= meter->next_reading_ns;
    if (!is_due)
        return false;
    meter->next_reading_ns = now_ns + READING_INTERVAL_NS;
    struct gct_resident_reading reading = take_reading(meter, now_ns, ring_bytes);
    bool is_changing =
        differs(meter->latest.size, reading.size) || differs(meter->latest.peak, reading.peak);
    meter->is_pending = reading.peak > 0 && (is_changing || last);
    if (meter->is_pending)
        meter->latest = reading;
    return meter->is_pending;
}

bool gct_resident_meter_log(struct gct_resident_meter *meter, gct_encoder *encoder)
{
    if (!meter->is_pending)
        return true;
    const uint64_t record[] = {GCT_RECORD_HEADER(GCT_EV_resident_size, 3), meter->latest.size,
                               meter->latest.peak};
    const uint64_t *next = record;
    gct_encoder_set_context(encoder, (struct gct_event_context){.time_ns = meter->latest.time_ns});
    meter->is_pending =
        gct_encoder_take(encoder, &next, record + gct_record_words(*record)) == GCT_TAKE_FULL;
    return !meter->is_pending;
}
