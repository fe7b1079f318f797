/* Walks native stacks using the modules' unwind tables, without taking any lock.
 *
 * We cannot use libunwind or the compiler's unwinder. libunwind finds the tables with
 * dl_iterate_phdr, and so do some builds of the compiler's. That function takes a lock, which a
 * thread may be holding when libgc stops it. A walk that waits for the lock with signals blocked
 * can never be stopped, so the collection would never end.
 *
 * Reading a table takes a few hundred nanoseconds for each frame. But nearly all frames have a
 * simple layout that fits in a few bits. Those layouts are cached, so the walk for an allocation
 * takes a few nanoseconds for each frame. CPU samples are rare and can fall on any instruction, so
 * they always read the tables. */
#include "unwinding.h"

#include "../common/own_stack.h"
#include "address_cache.h"
#include "libgc.h"
#include "linked_allocators.h"

#define MAX_OWN_FRAMES 40U /* the most of our own and libgc's frames that a walk skips */
#define LEAST_PAGE_BYTES 4096U
#define MAX_GUESSED_FRAME_BYTES 16384U

enum layout_kind { LAYOUT_UNKNOWN, LAYOUT_OUTERMOST, LAYOUT_FROM_SP, LAYOUT_FROM_FP };

#define CFA_BITS 12
#define SLOT_BITS 8

/* The layout of a simple frame, measured in words. The CFA is `cfa` words above the stack pointer
 * or the frame pointer. The return address is saved `return_slot` words below the CFA, and the
 * caller's frame pointer `fp_slot` words below it. If `fp_slot` is 0, the frame pointer is
 * unchanged. */
union layout {
    struct {
        unsigned cfa : CFA_BITS;
        unsigned return_slot : SLOT_BITS;
        unsigned fp_slot : SLOT_BITS;
        unsigned kind : 2;
    };
    uint32_t bits;
};
_Static_assert(1U << (CFA_BITS + 2 * SLOT_BITS + 2) <= GCT_CACHE_VALUE_LIMIT(GCT_CACHE_LAYOUTS),
               "A layout must fit in its cache.");

static GCT_BOEHM_THREAD_LOCAL bool has_looked_up_own_stack;
static GCT_BOEHM_THREAD_LOCAL struct gct_readable_range own_stack;

void gct_boehm_look_up_own_stack(void)
{
    if (has_looked_up_own_stack)
        return;
    has_looked_up_own_stack = true;
    uintptr_t start = 0;
    size_t size = 0;
    if (gct_find_own_stack(&start, &size))
        own_stack = (struct gct_readable_range){start, size};
}

struct gct_readable_range gct_boehm_readable_above(uintptr_t sp)
{
    if (sp - own_stack.start >= own_stack.size)
        return (struct gct_readable_range){sp, LEAST_PAGE_BYTES - sp % LEAST_PAGE_BYTES};
    return (struct gct_readable_range){sp, (own_stack.start + own_stack.size - sp) /
                                               GCT_WORD_BYTES * GCT_WORD_BYTES};
}

/* Converts `bytes` to words. Returns 0 if the result is not whole or does not fit in `bits`. */
static unsigned words_in(int64_t bytes, unsigned bits)
{
    uint64_t words = (uint64_t)bytes / GCT_WORD_BYTES;
    return (uint64_t)bytes % GCT_WORD_BYTES == 0 && words < 1U << bits ? (unsigned)words : 0;
}

static unsigned slot_of(struct gct_unwind_rule rule)
{
    return rule.kind == GCT_RULE_AT_OFFSET ? words_in(-(int64_t)rule.operand, SLOT_BITS) : 0;
}

static union layout summarise(const struct gct_unwind_row *row)
{
    const struct gct_unwind_rules *rules = &row->rules;
    union layout layout = {.bits = 0};
    if (rules->registers[GCT_REGISTER_RA].kind == GCT_RULE_UNDEFINED) {
        layout.kind = LAYOUT_OUTERMOST;
        return layout;
    }
    layout.cfa = words_in(rules->cfa_offset, CFA_BITS) % (1U << CFA_BITS);
    layout.return_slot = (uint8_t)slot_of(rules->registers[GCT_REGISTER_RA]);
    layout.fp_slot = (uint8_t)slot_of(rules->registers[GCT_REGISTER_FP]);
    bool is_simple =
        !row->is_signal_frame && rules->cfa.kind == GCT_RULE_REGISTER && layout.cfa != 0 &&
        layout.return_slot != 0 && rules->registers[GCT_REGISTER_SP].kind == GCT_RULE_UNCHANGED &&
        (layout.fp_slot != 0 || rules->registers[GCT_REGISTER_FP].kind == GCT_RULE_UNCHANGED);
    if (is_simple && rules->cfa.operand == GCT_REGISTER_SP)
        layout.kind = LAYOUT_FROM_SP;
    else if (is_simple && rules->cfa.operand == GCT_REGISTER_FP)
        layout.kind = LAYOUT_FROM_FP;
    return layout;
}

/* The three registers that simple frames need. The frame pointer is 0 if it is unknown. */
struct position {
    uintptr_t place;
    uintptr_t sp;
    uintptr_t fp;
};

static inline __attribute__((always_inline)) bool
step_by_layout(union layout layout, struct gct_readable_range *range, struct position *at)
{
    uintptr_t cfa = (layout.kind == LAYOUT_FROM_SP ? at->sp : at->fp) + layout.cfa * GCT_WORD_BYTES;
    uintptr_t return_address = 0;
    if (layout.kind == LAYOUT_OUTERMOST ||
        !gct_read_stack_word(range, cfa - layout.return_slot * GCT_WORD_BYTES, &return_address) ||
        (layout.fp_slot != 0 &&
         !gct_read_stack_word(range, cfa - layout.fp_slot * GCT_WORD_BYTES, &at->fp)))
        return false;
    at->sp = cfa;
    at->place = gct_plain_return_address(return_address) - 1;
    return return_address != 0;
}

/* Code that was built without unwind tables may still keep frame pointers. The guess is accepted if
 * the frame pointer leads a short way up the stack, to an address that is in a module. */
static bool step_by_guess(struct gct_readable_range *range, struct position *at)
{
    const union layout usual = {{.cfa = 2, .return_slot = 1, .fp_slot = 2, .kind = LAYOUT_FROM_FP}};
    struct gct_unwind_row row;
    return at->fp - at->sp < MAX_GUESSED_FRAME_BYTES && step_by_layout(usual, range, at) &&
           gct_find_unwind_row(at->place, &row) != GCT_ROW_NO_MODULE;
}

static struct position position_of(const struct gct_registers *frame)
{
    bool has_fp = frame->known & GCT_REGISTER_BIT(GCT_REGISTER_FP);
    return (struct position){frame->place, frame->values[GCT_REGISTER_SP],
                             has_fp ? frame->values[GCT_REGISTER_FP] : 0};
}

/* Steps to the caller by reading the unwind table, and caches the frame's layout if it is simple.
 * `frame` holds the registers from the previous call, which are still valid unless a cached step
 * has come in between. Returns a position whose `place` is 0 if the walk is over. */
static __attribute__((noinline)) struct position
step_by_table(struct position at, struct gct_readable_range *range, struct gct_registers *frame)
{
    if (frame->values[GCT_REGISTER_SP] != at.sp) {
        *frame = (struct gct_registers){
            at.place,
            GCT_REGISTER_BIT(GCT_REGISTER_SP) | GCT_REGISTER_BIT(GCT_REGISTER_FP),
            {[GCT_REGISTER_SP] = at.sp, [GCT_REGISTER_FP] = at.fp},
        };
    }
    struct gct_unwind_row row;
    enum gct_row_search search = gct_find_unwind_row(at.place, &row);
    if (search != GCT_ROW_FOUND)
        return search == GCT_ROW_MISSING && step_by_guess(range, &at) ? at : (struct position){0};
    union layout layout = summarise(&row);
    if (layout.kind != LAYOUT_UNKNOWN)
        gct_cache_put(GCT_CACHE_LAYOUTS, at.place, layout.bits);
    return gct_unwind_step(&row, range, frame) ? position_of(frame) : (struct position){0};
}

static inline void note_read(struct gct_stack_reads *reads, uintptr_t address)
{
    if (reads->count < GCT_MAX_STACK_READS)
        reads->addresses[reads->count++] = address;
    else
        reads->is_complete = false;
}

/* Notes the reads of a step that has arrived at `cfa`. Most optimised code keeps any value in the
 * frame pointer's register, so the word at `*saved_fp` counts only once a frame depends on it. */
static inline void note_step(struct gct_stack_reads *reads, union layout layout, uintptr_t cfa,
                             uintptr_t *saved_fp)
{
    if (layout.kind == LAYOUT_FROM_FP && *saved_fp != 0)
        note_read(reads, *saved_fp);
    note_read(reads, cfa - layout.return_slot * GCT_WORD_BYTES);
    if (layout.fp_slot != 0)
        *saved_fp = cfa - layout.fp_slot * GCT_WORD_BYTES;
}

/* `reads` may be NULL. */
static inline __attribute__((always_inline)) void walk(gct_boehm_frame_visitor *visit, void *data,
                                                       struct gct_stack_reads *reads)
{
    uintptr_t saved_fp = 0;
    struct gct_registers frame;
    gct_registers_here(&frame);
    struct position at = position_of(&frame);
    struct gct_readable_range range = gct_boehm_readable_above(at.sp);
    union layout previous = {.bits = 0};
    while (at.place != 0 && visit(at.place, at.sp, data)) {
        const union layout layout = {.bits = gct_cache_get(GCT_CACHE_LAYOUTS, at.place)};
        if (layout.bits == 0) {
            at = step_by_table(at, &range, &frame);
            if (reads && at.place != 0)
                reads->is_complete = false;
            continue;
        }
        /* A recursion, and code with frame pointers, has one layout for many frames. This branch
         * lets the processor take the step without waiting for the look-up. The empty statement
         * keeps the compiler from removing the branch. */
        if (layout.bits != previous.bits) {
            previous = layout;
            __asm__ volatile("" : "+r"(previous.bits));
        }
        if (!step_by_layout(previous, &range, &at))
            break;
        if (reads)
            note_step(reads, previous, at.sp, &saved_fp);
    }
}

void gct_boehm_visit_frames(gct_boehm_frame_visitor *visit, void *data)
{
    walk(visit, data, NULL);
}

struct call_list {
    uintptr_t first;
    uint64_t *calls;
    size_t count;
    size_t capacity;
    size_t own_frames;
};

static inline __attribute__((always_inline)) bool add_call(uintptr_t place, uintptr_t sp,
                                                           void *data)
{
    (void)sp;
    struct call_list *list = data;
    if (list->count == 0 && place != list->first)
        return ++list->own_frames < MAX_OWN_FRAMES;
    list->calls[list->count++] = place;
    return list->count < list->capacity;
}

static inline __attribute__((always_inline)) size_t
list_calls(uintptr_t caller, uint64_t *calls, size_t capacity, struct gct_stack_reads *reads)
{
    struct call_list list = {.first = caller - 1, .calls = calls, .capacity = capacity};
    walk(add_call, &list, reads);
    calls[0] = list.first;
    return list.count > 0 ? list.count : 1;
}

size_t gct_boehm_unwind(uintptr_t caller, uint64_t *calls, size_t capacity)
{
    return list_calls(caller, calls, capacity, NULL);
}

size_t gct_boehm_unwind_noting_reads(uintptr_t caller, uint64_t *calls, size_t capacity,
                                     struct gct_stack_reads *reads)
{
    reads->is_complete = true;
    reads->count = 0;
    return list_calls(caller, calls, capacity, reads);
}

/* Steps to the caller without the cache, and sets `function` to the start of the function that it
 * leaves, if that is known. */
static bool step_in_sample(struct gct_registers *frame, struct gct_readable_range *range,
                           uintptr_t *function)
{
    struct gct_unwind_row row;
    bool is_found = gct_find_unwind_row(frame->place, &row) == GCT_ROW_FOUND;
    *function = is_found ? row.function : 0;
    return is_found && gct_unwind_step(&row, range, frame);
}

void gct_boehm_visit_sampled_frames(void *context, gct_boehm_frame_visitor *visit, void *data)
{
    struct gct_registers frame;
    gct_registers_of_signal(context, &frame);
    struct gct_readable_range range = {0, 0};
    uintptr_t function = 0;
    while (visit(frame.place, frame.values[GCT_REGISTER_SP], data) &&
           step_in_sample(&frame, &range, &function))
        continue;
}

void gct_boehm_unwind_sample(void *context, struct gct_frames *frames)
{
    struct gct_registers frame;
    gct_registers_of_signal(context, &frame);
    /* The thread may have overflowed its stack, so not even the page of its stack pointer is known
     * to be readable. */
    struct gct_readable_range range = {0, 0};
    for (bool has_caller = true; has_caller && frames->address_count < GCT_MAX_FRAMES;) {
        uintptr_t function = 0;
        has_caller = step_in_sample(&frame, &range, &function);
        if (function != 0)
            gct_boehm_note_sampled_function(function, frames);
        if (has_caller)
            frames->addresses[frames->address_count++] = frame.place;
    }
}
