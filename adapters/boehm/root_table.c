/* Keeps our copy of libgc's table of static roots; see root_table.h. A range is removed from the
 * copy before libgc removes it, and added to the copy after libgc has added it. So the copy never
 * refers to memory that the program may have freed. */
#include "root_table.h"

#include "buffer.h"
#include "data_segments.h"

/* These are arrays of struct gct_boehm_span. */
static struct gct_boehm_buffer segments;
static struct gct_boehm_buffer registered;
static struct gct_boehm_buffer excluded;
static bool has_lost_range;

/* The first segment that libgc has asked about for this marking, or 0. */
static uintptr_t first_segment;

static uintptr_t round_down(const void *address)
{
    return (uintptr_t)address / GCT_WORD_BYTES * GCT_WORD_BYTES;
}

static uintptr_t round_up(const void *address)
{
    return round_down((const char *)address + GCT_WORD_BYTES - 1);
}

/* As in libgc, a range that has the same start as an existing one only extends that range. */
static void add(struct gct_boehm_buffer *buffer, struct gct_boehm_span span)
{
    struct gct_boehm_span *all = buffer->items;
    for (size_t i = 0; i < buffer->count; i++) {
        if (all[i].start == span.start) {
            all[i].end = span.end > all[i].end ? span.end : all[i].end;
            return;
        }
    }
    if (span.start < span.end && !gct_boehm_append(buffer, &span, sizeof span))
        has_lost_range = true;
}

static void *add_registered(void *span)
{
    add(&registered, *(struct gct_boehm_span *)span);
    return NULL;
}

static void *add_excluded(void *span)
{
    add(&excluded, *(struct gct_boehm_span *)span);
    return NULL;
}

/* As in libgc, only the ranges that lie wholly within the span are removed. */
static void *remove_registered(void *span)
{
    const struct gct_boehm_span *within = span;
    struct gct_boehm_span *all = registered.items;
    for (size_t i = registered.count; i-- > 0;)
        if (all[i].start >= within->start && all[i].end <= within->end)
            all[i] = all[--registered.count];
    return NULL;
}

static void change_under_lock(GC_fn_type change, uintptr_t start, uintptr_t end)
{
    LIBGC(call_with_alloc_lock)(change, &(struct gct_boehm_span){start, end});
}

static void on_add_roots(void *start, void *end)
{
    LIBGC(add_roots)(start, end);
    change_under_lock(add_registered, round_up(start), round_down(end));
}

static void on_remove_roots(void *start, void *end)
{
    change_under_lock(remove_registered, (uintptr_t)start, (uintptr_t)end);
    LIBGC(remove_roots)(start, end);
}

static void on_clear_roots(void)
{
    change_under_lock(remove_registered, 0, UINTPTR_MAX);
    LIBGC(clear_roots)();
}

static void on_exclude_static_roots(void *start, void *end)
{
    change_under_lock(add_excluded, round_down(start), round_up(end));
    LIBGC(exclude_static_roots)(start, end);
}

/* This function and the next take no lock, because libgc's versions take none. */
static void on_clear_exclusion_table(void)
{
    LIBGC(clear_exclusion_table)();
    excluded.count = 0;
}

static void on_deinit(void)
{
    registered.count = excluded.count = 0;
    LIBGC(deinit)();
}

static void on_segment(void *start, size_t size, bool is_scanned)
{
    /* libgc can go through the modules twice, and one may be unloaded in between. So the list
     * starts afresh whenever the first segment comes again. */
    if (first_segment == 0 || first_segment == (uintptr_t)start) {
        first_segment = (uintptr_t)start;
        segments.count = 0;
    }
    if (is_scanned)
        add(&segments, (struct gct_boehm_span){round_up(start), round_down((char *)start + size)});
}

/* Returns the lowest exclusion that overlaps the span, or an empty one at the span's end. */
static struct gct_boehm_span first_exclusion(struct gct_boehm_span span)
{
    struct gct_boehm_span first = {span.end, span.end};
    const struct gct_boehm_span *all = excluded.items;
    for (size_t i = 0; i < excluded.count; i++)
        if (all[i].end > span.start && all[i].start < first.start)
            first = all[i];
    return first;
}

static void visit_all(const struct gct_boehm_buffer *buffer, gct_boehm_range_visitor *visit)
{
    for (size_t i = 0; i < buffer->count; i++) {
        struct gct_boehm_span rest = ((const struct gct_boehm_span *)buffer->items)[i];
        while (rest.start < rest.end) {
            struct gct_boehm_span exclusion = first_exclusion(rest);
            if (rest.start < exclusion.start)
                visit(rest.start, exclusion.start);
            rest.start = exclusion.end;
        }
    }
}

bool gct_boehm_visit_root_table(gct_boehm_range_visitor *visit)
{
    visit_all(&segments, visit);
    visit_all(&registered, visit);
    return !has_lost_range;
}

bool gct_boehm_knows_library_data(void)
{
    return first_segment != 0 || LIBGC(get_no_dls)();
}

void gct_boehm_forget_library_data(void)
{
    first_segment = 0;
    segments.count = 0;
}

void gct_boehm_watch_root_table(gct_boehm_function *targets)
{
    gct_boehm_listen_to_segments(on_segment);
    GCT_BOEHM_REPLACE(add_roots)
    GCT_BOEHM_REPLACE(remove_roots)
    GCT_BOEHM_REPLACE(clear_roots)
    GCT_BOEHM_REPLACE(exclude_static_roots)
    GCT_BOEHM_REPLACE(clear_exclusion_table)
    GCT_BOEHM_REPLACE(deinit)
}
