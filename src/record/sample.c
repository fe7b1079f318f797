/* Chooses which allocations to sample. The bytes that a thread allocates are divided into windows
 * of GCT_SAMPLE_BYTES, and one byte of each window, chosen at random, stands for the whole window.
 * Every byte has the same chance, so no pattern of allocation can bias the estimate. Unlike
 * sampling at random intervals, this never gets the total wrong by more than one window.
 *
 * It takes no lock and never waits, so it may run with the world stopped or after a fork. */
#include "base/random.h"
#include "record/snapshot_schedule.h"
#include "record/thread.h"

struct sampler {
    uint64_t random;      /* 0 until the first window is opened */
    uint64_t bytes_after; /* from the chosen byte, inclusive, to the end of its window */
};

static __thread struct sampler sampler __attribute__((tls_model("initial-exec")));

/* Returns the distance from the byte chosen last to the one chosen in the next window. */
static uint64_t open_window(void)
{
    uint64_t chosen = gct_next_random(&sampler.random) % GCT_SAMPLE_BYTES;
    uint64_t distance = sampler.bytes_after + chosen;
    sampler.bytes_after = GCT_SAMPLE_BYTES - chosen;
    return distance;
}

static uint64_t weight_of(const struct gct_recorder *recorder, size_t size)
{
    /* An object as large as a window would always be hit, so it stands for itself, exactly. */
    if (size >= GCT_SAMPLE_BYTES || recorder->settings.stacks == GCT_STACKS_ALL)
        return size;
    if (sampler.random == 0) {
        sampler.random = gct_monotonic_ns() ^ (uint64_t)gct_kernel_thread_id() << 40;
        gct_lane.bytes_before_sample = open_window();
    }
    uint64_t weight = 0;
    for (; gct_lane.bytes_before_sample < size; weight += GCT_SAMPLE_BYTES)
        gct_lane.bytes_before_sample += open_window();
    gct_lane.bytes_before_sample -= size;
    return weight;
}

uint64_t gct_sample_slowly(size_t size)
{
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    uint64_t weight = weight_of(recorder, size);
    gct_schedule_count_allocation(recorder, weight);
    return weight;
}
