#include "root_ranges.h"

#include "buffer.h"
#include "code.h"
#include "threads.h"

#include <gctrail/record.h>

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Above every type, since a static range's key could also be one. */
#define FIRST_KEY (1ULL << 32)

/* Compared as bytes. */
struct range {
    uint64_t start;
    uint64_t size;
    uint64_t source;
    uint64_t closings; /* after one, a static range may be another library's */
    char name[64];
};

static struct gct_boehm_buffer ranges;
static struct gct_boehm_buffer announced;
static uint64_t next_key = FIRST_KEY;

void gct_boehm_declare_sources(void)
{
    static const char *const kinds[GCT_ROOTS_SOURCES] = {
        [GCT_ROOTS_UNCOLLECTABLE] = "uncollectable",
        [GCT_ROOTS_MARK_PROCEDURE] = "mark procedure",
        [GCT_ROOTS_FINALIZATION] = "finalization",
        [GCT_ROOTS_STATIC] = "static",
        [GCT_ROOTS_STACK] = "stack",
        [GCT_ROOTS_REGISTERED] = "registered",
        [GCT_ROOTS_PUSHED] = "pushed",
    };
    for (uintptr_t source = GCT_ROOTS_UNCOLLECTABLE; source < GCT_ROOTS_SOURCES; source++) {
        /* What a procedure or finalization marks is no root if a reference explains it. */
        gct_emit_root_source(source, kinds[source], false, false,
                             source == GCT_ROOTS_MARK_PROCEDURE ||
                                 source == GCT_ROOTS_FINALIZATION);
        if (source < GCT_ROOTS_STATIC)
            gct_emit_root_register((const void *)source, 1, source, NULL, "");
    }
}

void gct_boehm_clear_ranges(void)
{
    ranges.count = 0;
}

/* Ranges come in the same order each time, so the search starts at `hint`. */
static bool has(const struct gct_boehm_buffer *buffer, const struct range *range, size_t hint)
{
    const struct range *all = buffer->items;
    for (size_t i = 0; i < buffer->count; i++)
        if (memcmp(&all[(hint + i) % buffer->count], range, sizeof *range) == 0)
            return true;
    return false;
}

bool gct_boehm_add_range(uintptr_t start, uintptr_t end, enum gct_boehm_source otherwise)
{
    struct range range = {.start = start, .size = end - start, .source = otherwise};
    struct gct_boehm_stack stack;
    struct dl_find_object module;
    if (gct_boehm_stack_around(start, &stack)) {
        range = (struct range){.start = stack.start, .size = stack.size, .source = GCT_ROOTS_STACK};
        if (stack.thread == (uint64_t)getpid())
            snprintf(range.name, sizeof range.name, "main thread");
        else
            snprintf(range.name, sizeof range.name, "thread %" PRIu64, stack.thread);
        if (has(&ranges, &range, 0))
            return true;
    } else if (_dl_find_object((void *)start, &module) == 0) {
        const char *path = module.dlfo_link_map->l_name;
        range.source = GCT_ROOTS_STATIC;
        range.closings = gct_boehm_closings();
        snprintf(range.name, sizeof range.name, "%s",
                 *path ? basename(path) : program_invocation_short_name);
    }
    return gct_boehm_append(&ranges, &range, sizeof range);
}

static void announce(const struct range *range)
{
    const void *start = (const void *)(uintptr_t)range->start;
    uint64_t key = range->source == GCT_ROOTS_STATIC && gct_note_module(start) ? next_key++ : 0;
    gct_emit(GCT_EV_root_register,
             (const gct_value[]){gct_addr(start), gct_u64(range->size), gct_u64(range->source),
                                 gct_u64(key), gct_text(range->name)},
             5);
}

void gct_boehm_announce_ranges(void)
{
    const struct range *before = announced.items;
    const struct range *now = ranges.items;
    for (size_t i = 0; i < announced.count; i++)
        if (!has(&ranges, &before[i], i))
            gct_emit_root_unregister((const void *)(uintptr_t)before[i].start);
    for (size_t i = 0; i < ranges.count; i++)
        if (!has(&announced, &now[i], i))
            announce(&now[i]);
    struct gct_boehm_buffer spare = announced;
    announced = ranges;
    ranges = spare;
    gct_boehm_clear_ranges();
}
