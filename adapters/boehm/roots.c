/* Gathers the roots while libgc pushes them onto its mark stack. libgc first pushes its table of
 * static roots, then its own registers, and last calls GC_push_other_roots, which covers the stacks
 * and the program's own ranges. If the mark stack overflows, libgc pushes everything again, so we
 * use only the first round. */
#include "roots.h"

#include "../common/kernel.h"
#include "address_map.h"
#include "buffer.h"
#include "root_ranges.h"
#include "root_table.h"
#include "thread_stacks.h"
#include "threads.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>

/* libgc's internal structure GC_arrays holds some addresses in the heap, all within this many bytes
 * of its start. The whole structure is far larger than this in every configuration. */
#define ARRAYS_HEAD_BYTES 4096U

enum stage { NOT_PUSHING, PUSHING_TABLE, PUSHING_OTHERS };

/* Guards the next three variables while mark procedures run, which may be on several threads. They
 * never run while ranges are being pushed. Only marking threads take the lock, and libgc never
 * suspends those. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gct_boehm_buffer roots;
static struct gct_boehm_address_map marked_by_procedure;
static bool is_complete;

static _Atomic bool is_gathering;
static GCT_BOEHM_THREAD_LOCAL enum stage stage;
static GC_push_other_roots_proc push_other_roots; /* the callback that ours replaces */

/* The table ranges that we saw libgc push. They are keyed by their ends, because libgc leaves out
 * the read-only start of a segment. */
static struct gct_boehm_address_map observed_table_ranges;
static bool has_observed_library_data;
static unsigned unknown_threads;
static unsigned unread_stacks;
static uint64_t scan_ns;

/* Whether a mark procedure has already marked this object. A procedure runs again after the mark
 * stack overflows, and several procedures may mark the same object. */
static bool is_repeat(const struct gct_boehm_root *root)
{
    if (root->slot != GCT_ROOTS_MARK_PROCEDURE)
        return false;
    if (gct_boehm_map_get(&marked_by_procedure, root->value))
        return true;
    is_complete &= gct_boehm_map_add(&marked_by_procedure, root->value, true);
    return false;
}

static void add_root(uintptr_t slot, uintptr_t value, enum gct_boehm_scan_mode mode)
{
    if (!gct_boehm_slot_held_by(value))
        return;
    const struct gct_boehm_root root = {slot, value, mode};
    pthread_mutex_lock(&lock);
    if (!is_repeat(&root))
        is_complete &= gct_boehm_append(&roots, &root, sizeof root);
    pthread_mutex_unlock(&lock);
}

static uintptr_t first_slot(uintptr_t start)
{
    return (start + sizeof start - 1) / sizeof start * sizeof start;
}

static bool is_in_arrays_head(uintptr_t slot)
{
    return slot - (uintptr_t)gct_boehm_real[GCT_BOEHM_arrays] < ARRAYS_HEAD_BYTES;
}

/* Adds the roots in a range. The words must be read at once, because the collector's own stack
 * frames will have changed by the end of the marking. */
__attribute__((no_sanitize("address", "thread"))) static void
scan(uintptr_t start, uintptr_t end, enum gct_boehm_scan_mode mode, enum gct_boehm_source source)
{
    uint64_t start_ns = gct_precise_now_ns();
    size_t first = roots.count;
    for (uintptr_t slot = first_slot(start); slot + sizeof slot <= end; slot += sizeof slot)
        add_root(slot, *(const uintptr_t *)slot,
                 is_in_arrays_head(slot) ? GCT_SCAN_AS_INTERNAL : mode);
    uint64_t pseudo_slot = 0;
    if (roots.count > first && !gct_boehm_add_range(start, end, source, &pseudo_slot))
        is_complete = false;
    for (size_t i = first; pseudo_slot && i < roots.count; i++)
        ((struct gct_boehm_root *)roots.items)[i].slot = pseudo_slot;
    scan_ns += gct_precise_now_ns() - start_ns;
}

static bool is_in_library_of(uintptr_t address, void *member)
{
    struct dl_find_object module;
    return _dl_find_object(member, &module) == 0 && *module.dlfo_link_map->l_name &&
           address >= (uintptr_t)module.dlfo_map_start && address < (uintptr_t)module.dlfo_map_end;
}

static bool is_libgcs(uintptr_t address)
{
    return is_in_library_of(address, *(void **)&gct_boehm_real[GCT_BOEHM_push_all]);
}

static enum gct_boehm_scan_mode scan_mode_at(uintptr_t address)
{
    return is_libgcs(address) || is_in_library_of(address, &roots) ? GCT_SCAN_AS_OWN
                                                                   : GCT_SCAN_AS_HEAP;
}

static void note_stack(uintptr_t start, uintptr_t end, uintptr_t caller)
{
    if (stage == PUSHING_OTHERS && start < end)
        gct_boehm_note_observed_stack(start, end, is_libgcs(caller) && !is_libgcs(start));
}

/* In the last stage libgc pushes only stacks. One that is no thread's own is that of a coroutine
 * which a thread is running. */
static enum gct_boehm_source source_of_push(uintptr_t caller)
{
    if (stage != PUSHING_OTHERS)
        return GCT_ROOTS_REGISTERED;
    return is_libgcs(caller) ? GCT_ROOTS_COROUTINE : GCT_ROOTS_PUSHED;
}

static void note_push(uintptr_t start, uintptr_t end, uintptr_t caller)
{
    if (stage == NOT_PUSHING || start >= end)
        return;
    uintptr_t last_word_end = end / sizeof end * sizeof end;
    if (stage == PUSHING_TABLE && !gct_boehm_map_get(&observed_table_ranges, last_word_end))
        is_complete &= gct_boehm_map_add(&observed_table_ranges, last_word_end, true);
    has_observed_library_data |= stage == PUSHING_TABLE && !is_libgcs(start);
    enum gct_boehm_scan_mode mode = scan_mode_at(start);
    /* When libgc accepts interior pointers everywhere, it pushes stacks with the same function as
     * other ranges. Only the stage then shows that this is a stack. */
    if (stage == PUSHING_OTHERS && mode == GCT_SCAN_AS_HEAP && LIBGC(get_all_interior_pointers)())
        mode = GCT_SCAN_AS_STACK;
    scan(start, end, mode, source_of_push(caller));
}

static void on_push_all(void *start, void *end)
{
    note_stack((uintptr_t)start, (uintptr_t)end, GCT_BOEHM_CALLER);
    note_push((uintptr_t)start, (uintptr_t)end, GCT_BOEHM_CALLER);
    LIBGC(push_all)(start, end);
}

/* libgc passes the range on to GC_push_all, where we must not add it a second time. */
static void on_push_conditional(void *start, void *end, int is_all)
{
    enum stage outer = stage;
    if (is_all) {
        note_push((uintptr_t)start, (uintptr_t)end, GCT_BOEHM_CALLER);
        stage = NOT_PUSHING;
    }
    LIBGC(push_conditional)(start, end, is_all);
    stage = outer;
}

static void scan_stack(uintptr_t start, uintptr_t end)
{
    scan(start, end, GCT_SCAN_AS_STACK, GCT_ROOTS_COROUTINE);
}

/* A program calls this for its own stacks, because it accepts pointers into the middle of objects.
 */
static void on_push_all_eager(void *start, void *end)
{
    note_stack((uintptr_t)start, (uintptr_t)end, GCT_BOEHM_CALLER);
    if (stage != NOT_PUSHING)
        scan_stack((uintptr_t)start, (uintptr_t)end);
    LIBGC(push_all_eager)(start, end);
}

static struct GC_ms_entry *on_mark_and_push(void *object, struct GC_ms_entry *top,
                                            struct GC_ms_entry *limit, void **source)
{
    if (is_gathering)
        add_root(GCT_ROOTS_MARK_PROCEDURE, (uintptr_t)object, GCT_SCAN_AS_HEAP);
    return LIBGC(mark_and_push)(object, top, limit, source);
}

__attribute__((no_sanitize("address", "thread"))) static struct GC_ms_entry *
on_custom_push_range(void *start, void *end, struct GC_ms_entry *top, struct GC_ms_entry *limit)
{
    for (uintptr_t slot = first_slot((uintptr_t)start);
         is_gathering && slot + sizeof slot <= (uintptr_t)end; slot += sizeof slot)
        add_root(GCT_ROOTS_MARK_PROCEDURE, *(const uintptr_t *)slot, GCT_SCAN_AS_HEAP);
    return LIBGC(custom_push_range)(start, end, top, limit);
}

/* Scans a table range that we did not see libgc push. libgc skips most of its own variables but
 * does not say which, so those are scanned as GCT_SCAN_AS_INTERNAL. */
static void scan_unless_observed(uintptr_t start, uintptr_t end)
{
    if (!gct_boehm_map_get(&observed_table_ranges, end))
        scan(start, end, is_libgcs(start) ? GCT_SCAN_AS_INTERNAL : scan_mode_at(start),
             GCT_ROOTS_REGISTERED);
}

static void on_push_other_roots(void)
{
    /* Restore the original callback first, so that the program never sees ours. */
    LIBGC(set_push_other_roots)(push_other_roots);
    if (!gct_boehm_visit_root_table(scan_unless_observed))
        is_complete = false;
    stage = PUSHING_OTHERS;
    if (push_other_roots)
        unread_stacks = gct_boehm_visit_unobserved_stacks(push_other_roots, scan_stack);
    stage = NOT_PUSHING;
}

void gct_boehm_prepare_roots(void)
{
    unknown_threads = 0;
    gct_boehm_prepare_stacks(gct_boehm_has_had_other_threads());
}

void gct_boehm_note_stopped_thread(const void *thread)
{
    /* A thread that is just starting is not counted, because its creator still holds all that it
     * does. */
    bool may_be_starting = gct_boehm_is_thread_starting();
    if (!gct_boehm_are_stacks_observed() && !gct_boehm_note_suspension(thread) && !may_be_starting)
        unknown_threads++;
}

void gct_boehm_begin_roots(void)
{
    is_complete = true;
    has_observed_library_data = false;
    unread_stacks = 0;
    scan_ns = 0;
    push_other_roots = LIBGC(get_push_other_roots)();
    LIBGC(set_push_other_roots)(on_push_other_roots);
    stage = PUSHING_TABLE;
    is_gathering = true;
}

void gct_boehm_end_roots(void)
{
    is_gathering = false;
    stage = NOT_PUSHING;
    if (LIBGC(get_push_other_roots)() == on_push_other_roots)
        LIBGC(set_push_other_roots)(push_other_roots);
}

struct gct_boehm_roots gct_boehm_last_roots(void)
{
    return (struct gct_boehm_roots){
        .all = roots.items,
        .count = roots.count,
        .is_complete = is_complete,
        .unread_stacks = gct_boehm_are_stacks_observed() ? 0 : unread_stacks + unknown_threads,
        .lacks_library_data = !has_observed_library_data && !gct_boehm_knows_library_data(),
        .scan_ns = scan_ns,
    };
}

void gct_boehm_forget_roots(void)
{
    gct_boehm_clear_buffer(&roots);
    gct_boehm_map_clear(&marked_by_procedure);
    gct_boehm_map_clear(&observed_table_ranges);
    gct_boehm_clear_ranges();
    gct_boehm_forget_library_data();
}

void gct_boehm_watch_roots(gct_boehm_function *targets)
{
    gct_boehm_declare_sources();
    gct_boehm_watch_root_table(targets);
    GCT_BOEHM_REPLACE(push_all)
    GCT_BOEHM_REPLACE(push_all_eager)
    GCT_BOEHM_REPLACE(push_conditional)
    GCT_BOEHM_REPLACE(mark_and_push)
    GCT_BOEHM_REPLACE(custom_push_range)
}
