/* Keeps the root ranges of the current marking and those of the last snapshot, and logs the
 * difference between them; see root_ranges.h. */
#include "root_ranges.h"

#include "../common/kernel.h"
#include "address_cache.h"
#include "address_map.h"
#include "buffer.h"
#include "events.h"
#include "languages/named_roots.h"
#include "thread_stacks.h"

#include <gctrail/record.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The keys of static ranges start above all types, because a reader could take a key for a type. */
#define FIRST_KEY (1ULL << 32)

/* Ranges are compared with memcmp, so this must have no padding. */
struct range {
    uint64_t start;
    uint64_t size;
    uint64_t source;
    uint64_t dlclose_count; /* after a dlclose, a static range may be another library's */
    uint64_t thread;        /* of a stack: the id and the pthread_t of its thread */
    uint64_t handle;
    char name[64];
};

/* A trace identifies a range by its start, so no two ranges in a set have the same start. */
struct range_set {
    struct gct_boehm_buffer list;
    struct gct_boehm_address_map by_start; /* gives the index in `list`, plus one */
};

static struct range_set ranges;
static struct range_set logged;
static uint64_t next_key = FIRST_KEY;
static bool is_limited;

static bool has_no_slots(uint64_t source)
{
    return source < GCT_ROOTS_STATIC || source == GCT_ROOTS_COROUTINE ||
           (is_limited && (source == GCT_ROOTS_REGISTERED || source == GCT_ROOTS_PUSHED));
}

static bool is_transient(const struct range *range)
{
    return is_limited && range->source == GCT_ROOTS_STACK;
}

void gct_boehm_declare_sources(void)
{
    const struct gct_config *config = gct_config_in_force();
    is_limited = config && config->limit > 0;
    static const char *const kinds[GCT_ROOTS_SOURCES] = {
        [GCT_ROOTS_UNCOLLECTABLE] = "uncollectable",
        [GCT_ROOTS_MARK_PROCEDURE] = "mark procedure",
        [GCT_ROOTS_FINALIZATION] = "finalization",
        [GCT_ROOTS_STATIC] = "static",
        [GCT_ROOTS_STACK] = "stack",
        [GCT_ROOTS_REGISTERED] = "registered",
        [GCT_ROOTS_PUSHED] = "pushed",
        [GCT_ROOTS_COROUTINE] = "stack",
    };
    for (uintptr_t source = GCT_ROOTS_UNCOLLECTABLE; source < GCT_ROOTS_SOURCES; source++) {
        /* An object that a mark procedure or finalization marks counts as a root only if no
         * reference leads to it. */
        gct_emit_root_source(source, kinds[source], false, false,
                             source == GCT_ROOTS_MARK_PROCEDURE ||
                                 source == GCT_ROOTS_FINALIZATION);
        if (has_no_slots(source))
            gct_emit_root_register((const void *)source, 1, source, NULL,
                                   source == GCT_ROOTS_COROUTINE ? "fiber or coroutine" : "");
    }
}

static void clear(struct range_set *set)
{
    gct_boehm_clear_buffer(&set->list);
    gct_boehm_map_clear(&set->by_start);
}

void gct_boehm_clear_ranges(void)
{
    clear(&ranges);
}

static struct range *find(const struct range_set *set, uint64_t start)
{
    size_t number = gct_boehm_map_get(&set->by_start, (uintptr_t)start);
    return number ? (struct range *)set->list.items + number - 1 : NULL;
}

static bool has(const struct range_set *set, const struct range *range)
{
    const struct range *found = find(set, range->start);
    return found && memcmp(found, range, sizeof *range) == 0;
}

static bool add(const struct range *range)
{
    struct range *earlier = find(&ranges, range->start);
    if (earlier && earlier->size < range->size)
        earlier->size = range->size;
    return earlier ||
           (gct_boehm_append(&ranges.list, range, sizeof *range) &&
            gct_boehm_map_add(&ranges.by_start, (uintptr_t)range->start, ranges.list.count));
}

bool gct_boehm_add_range(uintptr_t start, uintptr_t end, enum gct_boehm_source otherwise,
                         uint64_t *pseudo_slot)
{
    struct range range = {.start = start, .size = end - start, .source = otherwise};
    struct gct_boehm_stack stack;
    struct dl_find_object module;
    if (gct_boehm_stack_around(start, &stack)) {
        range = (struct range){.start = stack.start,
                               .size = stack.size,
                               .source = GCT_ROOTS_STACK,
                               .thread = stack.thread,
                               .handle = (uintptr_t)stack.handle};
        if (stack.thread == (uint64_t)getpid())
            snprintf(range.name, sizeof range.name, "main thread");
        else
            snprintf(range.name, sizeof range.name, "thread %" PRIu64, stack.thread);
    } else if (_dl_find_object((void *)start, &module) == 0) {
        const char *path = module.dlfo_link_map->l_name;
        range.start = (uintptr_t)module.dlfo_map_start;
        range.size = (uintptr_t)module.dlfo_map_end - range.start;
        range.source = GCT_ROOTS_STATIC;
        range.dlclose_count = gct_boehm_dlclose_count();
        snprintf(range.name, sizeof range.name, "%s",
                 *path ? basename(path) : program_invocation_short_name);
    } else if ((*pseudo_slot = gct_language_slot_of_range(start, end)) != 0) {
        return true;
    } else if (otherwise == GCT_ROOTS_REGISTERED && gct_boehm_looks_like_stack(start, end)) {
        range.source = GCT_ROOTS_COROUTINE;
    }
    *pseudo_slot = has_no_slots(range.source) ? range.source : 0;
    return *pseudo_slot || add(&range);
}

static void emit_register(unsigned kind, const struct range *range)
{
    const void *start = (const void *)(uintptr_t)range->start;
    uint64_t key =
        range->source == GCT_ROOTS_STATIC && gct_note_module(start) ? next_key++ : range->handle;
    gct_emit(kind,
             (const gct_value[]){gct_addr(start), gct_u64(range->size), gct_u64(range->source),
                                 gct_u64(key), gct_text(range->name)},
             5);
}

void gct_boehm_register_ranges(void)
{
    const struct range *before = logged.list.items;
    /* A module's range stays registered even if it holds no roots this time. Otherwise its name
     * could be logged again for every snapshot. */
    for (size_t i = 0; i < logged.list.count; i++)
        if (before[i].source == GCT_ROOTS_STATIC &&
            before[i].dlclose_count == gct_boehm_dlclose_count())
            add(&before[i]);
    const struct range *now = ranges.list.items;
    for (size_t i = 0; i < logged.list.count; i++)
        if (!is_transient(&before[i]) && !has(&ranges, &before[i]))
            gct_emit_root_unregister((const void *)(uintptr_t)before[i].start);
    for (size_t i = 0; i < ranges.list.count; i++)
        if (!is_transient(&now[i]) && !has(&logged, &now[i]))
            emit_register(GCT_EV_root_register, &now[i]);
    clear(&logged);
    logged = ranges;
    ranges = (struct range_set){0};
}

/* A thread may rename itself at any time, and no call of libgc tells us. */
static void emit_thread(const struct range *stack)
{
    int saved = errno;
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%" PRIu64 "/comm", stack->thread);
    char name[GCT_KERNEL_NAME_BYTES + 1] = "";
    /* These are raw system calls, because open, read and close are cancellation points. */
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        long length = syscall(SYS_read, file, name, GCT_KERNEL_NAME_BYTES);
        name[length > 0 ? length - 1 : 0] = '\0'; /* in place of the newline */
        syscall(SYS_close, file);
    }
    errno = saved;
    gct_emit_snapshot_thread((const void *)(uintptr_t)stack->handle, stack->thread, name);
}

void gct_boehm_register_transient_ranges(void)
{
    const struct range *all = logged.list.items;
    for (size_t i = 0; i < logged.list.count; i++) {
        if (is_transient(&all[i]))
            emit_register(GCT_USER_EVENT(GCT_BOEHM_TRANSIENT_REGISTER), &all[i]);
        if (all[i].source == GCT_ROOTS_STACK)
            emit_thread(&all[i]);
    }
}

void gct_boehm_unregister_transient_ranges(void)
{
    const struct range *all = logged.list.items;
    for (size_t i = 0; i < logged.list.count; i++)
        if (is_transient(&all[i]))
            gct_emit(GCT_USER_EVENT(GCT_BOEHM_TRANSIENT_UNREGISTER),
                     (const gct_value[]){gct_u64(all[i].start)}, 1);
}
