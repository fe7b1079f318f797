/* Reads the bytes in use from libgc's own counters; see heap_use.h.
 *
 * libgc's public figures count whole blocks, since it sweeps a block only when it needs the free
 * slots. Visiting the marked objects would be exact, but would cost a large part of a marking.
 * libgc adds up the marks of each block anyway, for the "In-use heap" of its log, so we read those
 * sums from its private structure GC_arrays. Its parallel markers count without synchronising,
 * which makes the sums slightly inexact. */
#include "heap_use.h"

#include "libgc.h"

#include <gctrail/pause.h>
#include <gctrail/record.h>

#define KNOWN_SERIES 0x0802U

/* In libgc 8.2, the build decides at which of these words of GC_arrays `struct marker_state` is. */
#define FIRST_POSITION 17U
#define LAST_POSITION 21U

#define MARK_STACK_ENTRY_BYTES (2 * GCT_WORD_BYTES)

struct marker_state {
    uintptr_t stack;
    uintptr_t stack_limit;
    uintptr_t stack_top;
    uintptr_t composite_bytes; /* in marked objects that libgc scans for pointers */
    uintptr_t atomic_bytes;
};

/* These are guarded by libgc's lock. */
static const struct marker_state *marker_state;
static uint64_t bytes_after_last; /* after the last collection, or GCT_UNKNOWN_SIZE */
static uint64_t bytes_allocated;  /* since then */
static uint64_t bytes_freed;      /* since then, with GC_free */

/* Between collections the mark stack is empty, so its top is one entry below its start. */
static bool is_marker_state(const struct marker_state *state)
{
    return state->stack_top + MARK_STACK_ENTRY_BYTES == state->stack &&
           state->stack_limit > state->stack &&
           (state->stack_limit - state->stack) % GCT_BOEHM_BLOCK_BYTES == 0;
}

static const struct marker_state *find_marker_state(void)
{
    const uintptr_t *words = (const uintptr_t *)(uintptr_t)gct_boehm_real[GCT_BOEHM_arrays];
    if (!words || LIBGC(get_version)() >> 8 != KNOWN_SERIES)
        return NULL;
    for (size_t i = FIRST_POSITION; i <= LAST_POSITION; i++)
        if (is_marker_state((const void *)&words[i]))
            return (const void *)&words[i];
    return NULL;
}

static uint64_t marked_bytes(void)
{
    if (!marker_state)
        marker_state = find_marker_state();
    /* In its leak-finding mode, libgc also marks the unreachable objects. */
    if (!marker_state || LIBGC(get_find_leak)())
        return GCT_UNKNOWN_SIZE;
    return (uint64_t)marker_state->composite_bytes + marker_state->atomic_bytes;
}

void gct_boehm_measure_use_before(void)
{
    struct GC_prof_stats_s stats;
    LIBGC(get_prof_stats_unsafe)(&stats, sizeof stats);
    bytes_allocated = stats.bytes_allocd_since_gc;
    bytes_freed = stats.expl_freed_bytes_since_gc;
}

/* A collection adds nothing, so a result below `bytes_after` shows only the error in the counts. */
static uint64_t bytes_before(uint64_t bytes_after)
{
    if (bytes_after_last == GCT_UNKNOWN_SIZE)
        return GCT_UNKNOWN_SIZE;
    uint64_t total = bytes_after_last + bytes_allocated;
    return total > bytes_after + bytes_freed ? total - bytes_freed : bytes_after;
}

/* A partial collection keeps the old objects' marks, so its survivors are what it has added. But
 * libgc does not say whether the objects that the program has freed were old. */
static uint64_t young_survivors(uint64_t bytes_after)
{
    if (bytes_after_last == GCT_UNKNOWN_SIZE || bytes_freed > 0)
        return GCT_UNKNOWN_SIZE;
    return bytes_after > bytes_after_last ? bytes_after - bytes_after_last : 0;
}

void gct_boehm_log_use(bool is_full)
{
    uint64_t after = marked_bytes();
    if (after != GCT_UNKNOWN_SIZE)
        gct_emit_pause_sizes(bytes_before(after), after, is_full ? after : young_survivors(after));
    bytes_after_last = after;
}
