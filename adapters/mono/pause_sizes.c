/* Derives the sizes of each pause from SGen's log; see pause_sizes.h. The collector's lock guards
 * all of this file's state.
 *
 * SGen's figure for the major heap is what the last sweep found in use, plus what has been put
 * there since that collection ended. A sweep runs beside the program, so:
 *
 *   - The size after a major collection may come in a later pause, and is then a `swept_size`.
 *   - Until then, the figure rests on the previous sweep, and only its growth means anything.
 *   - If a sweep ends before its collection does, its figure also counts all that has been promoted
 *     since the previous collection, and is of no use. The next minor collection's is right again.
 *
 * The log says nothing about the nursery, or about large objects before a major collection. So the
 * size before a pause is known only if it begins with a minor collection of a full nursery. Objects
 * that stay pinned in the nursery are not counted afterwards. */
#include "pause_sizes.h"

#include "module.h"

#include <gctrail/pause.h>
#include <string.h>

#define UNKNOWN GCT_UNKNOWN_SIZE
#define MAJOR_GENERATION 1

/* SGen counts promoted objects by their sizes, but the heap by its slots, which are up to a quarter
 * larger. We subtract one from the other only if the heap is this many times what was promoted, so
 * that the error is at most 5%. */
#define MIN_HEAP_TO_PROMOTED 5

static uint64_t nursery_bytes = UNKNOWN;
static bool nursery_keeps_survivors = true; /* assumed until we know better */
static bool promotes_in_parallel;           /* SGen's threads then count without a lock */
static bool has_gap;

static bool last_minor_was_request;
static int64_t majors_ended;
static int64_t majors_logged;
static uint64_t swept_bytes; /* what the last sweep found in use */

/* The sweep of the latest major collection. */
static enum { SWEPT, SWEEPING, SWEPT_EARLY } sweep_state;
static bool is_last_of_its_pause;
static bool awaits_minor; /* because the sweep ended early */
static uint64_t large_survivor_bytes;
static uint64_t promoted_while_sweeping;

/* The present pause. */
static struct pause {
    int64_t last_major;     /* the number of the last major collection that ended in it, or 0 */
    uint64_t if_full_bytes; /* the size before it, if the nursery was full */
} current;

static uint64_t sum(uint64_t left, uint64_t right)
{
    return left == UNKNOWN || right == UNKNOWN ? UNKNOWN : left + right;
}

/* Rounding can make `right` the larger. */
static uint64_t difference(uint64_t left, uint64_t right)
{
    if (left == UNKNOWN || right == UNKNOWN)
        return UNKNOWN;
    return left > right ? left - right : 0;
}

void gct_mono_prepare_sizes(uint64_t used_bytes)
{
    promotes_in_parallel = gct_mono_minor_may_be_parallel();
    nursery_keeps_survivors = gct_mono_options_have("minor=split");
    /* The nursery's size is a power of two, and the rest of the heap is still much smaller. */
    if (used_bytes > 0 && !gct_mono_options_have("dynamic-nursery") &&
        !gct_mono_options_have("mode="))
        nursery_bytes = UINT64_C(1) << (63 - __builtin_clzll(used_bytes));
}

void gct_mono_sizes_begin_pause(void)
{
    current = (struct pause){.if_full_bytes = UNKNOWN};
}

void gct_mono_sizes_note_major_end(void)
{
    current.last_major = ++majors_ended;
}

/* SGen also checks its allowance right after a requested minor collection, with an empty nursery.
 */
static bool means_full_nursery(const char *reason)
{
    return strcmp(reason, "Nursery full") == 0 ||
           (strcmp(reason, "Minor allowance") == 0 && !last_minor_was_request);
}

static void note_swept(uint64_t bytes)
{
    swept_bytes = bytes;
    uint64_t after = sum(bytes, large_survivor_bytes);
    if (after != UNKNOWN && is_last_of_its_pause)
        gct_emit_swept_size(majors_logged - 1, MAJOR_GENERATION, after);
}

static void recover_early_sweep(uint64_t major, uint64_t promoted)
{
    uint64_t swept = difference(major, promoted);
    if (swept != UNKNOWN && swept + large_survivor_bytes >= promoted * MIN_HEAP_TO_PROMOTED)
        note_swept(swept);
    awaits_minor = false;
}

static void note_minor(const struct gct_mono_log_line *line)
{
    uint64_t promoted = promotes_in_parallel ? UNKNOWN : line->promoted_bytes;
    uint64_t major = promotes_in_parallel ? UNKNOWN : line->major_bytes;
    if (awaits_minor)
        recover_early_sweep(major, promoted);
    if (sweep_state == SWEEPING) {
        promoted_while_sweeping = difference(major, swept_bytes);
        major = UNKNOWN;
    }
    uint64_t after = sum(major, line->large_bytes);
    current.if_full_bytes = sum(difference(after, promoted), nursery_bytes);
    if (strcmp(line->reason, "Concurrent start") != 0)
        last_minor_was_request = strcmp(line->reason, "user request") == 0;
    uint64_t before = means_full_nursery(line->reason) ? current.if_full_bytes : UNKNOWN;
    if (current.last_major != 0)
        after = promoted = UNKNOWN;
    if (before != UNKNOWN || promoted != UNKNOWN)
        gct_emit_pause_sizes(before, after, promoted);
}

static void note_major(const struct gct_mono_log_line *line)
{
    is_last_of_its_pause = ++majors_logged == current.last_major;
    awaits_minor = sweep_state == SWEPT_EARLY;
    sweep_state = awaits_minor ? SWEPT : SWEEPING;
    large_survivor_bytes = line->large_bytes;
    promoted_while_sweeping = 0;
}

static void note_sweep(const struct gct_mono_log_line *line)
{
    if (sweep_state != SWEEPING) {
        sweep_state = SWEPT_EARLY;
        swept_bytes = UNKNOWN;
        return;
    }
    sweep_state = SWEPT;
    note_swept(difference(line->major_bytes, promoted_while_sweeping));
}

void gct_mono_sizes_note_line(const struct gct_mono_log_line *line)
{
    has_gap |= line->kind == GCT_MONO_LOG_GAP;
    if (has_gap || nursery_keeps_survivors)
        return;
    switch (line->kind) {
    case GCT_MONO_LOG_MINOR:
        note_minor(line);
        break;
    case GCT_MONO_LOG_CONCURRENT_START:
        if (means_full_nursery(line->reason) && current.if_full_bytes != UNKNOWN)
            gct_emit_pause_sizes(current.if_full_bytes, UNKNOWN, UNKNOWN);
        break;
    case GCT_MONO_LOG_MAJOR:
    case GCT_MONO_LOG_CONCURRENT_FINISH:
        note_major(line);
        break;
    case GCT_MONO_LOG_SWEEP:
        note_sweep(line);
        break;
    default:
        break;
    }
}
