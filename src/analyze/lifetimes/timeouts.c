/* Finds the class that sets the timers, and the parts that go with it; see timeouts.h. */
#include "analyze/lifetimes/timeouts.h"

#include "base/units.h"
#include "trace/sites.h"

/* Libraries use timeouts of up to about two minutes. In a longer run the ages tell. */
#define MAX_TIMEOUT_NS (150 * GCT_NS_PER_S)
/* This bounds a search whose time is quadratic. The parts with the largest growth come first. */
#define MAX_COMPARED 128U

bool gct_is_library_site(const struct gct_context *context, const char *site)
{
    return site && gct_names_rank(context->names, site) == GCT_SITE_LIBRARY;
}

bool gct_may_await_timeouts(const struct gct_context *context, uint64_t duration_ns)
{
    return context->traits.timer_type && duration_ns <= MAX_TIMEOUT_NS;
}

static bool is_timer(const gct_lifetimes *lifetimes, const char *type)
{
    return g_str_equal(type, lifetimes->context->traits.timer_type);
}

static bool may_grow(const struct gct_part *part)
{
    return part->survival.trend >= GCT_TREND_UNCLEAR && part->survival.live.count > 1;
}

/* Returns the class that has set the most timers by itself, or NULL if none has piled up. Timers
 * are small and may have no sample, so the objects that refer to them count too. */
static const char *find_setter(const gct_lifetimes *lifetimes, const GArray *parts)
{
    const struct gct_context *context = lifetimes->context;
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) timers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    gct_names_search(context->names, GCT_NAMES_TYPE, context->traits.timer_type, names, timers);
    for (guint i = 0; i < MIN(parts->len, MAX_COMPARED); i++) {
        const struct gct_part *part = gct_part_at(parts, i);
        if (!may_grow(part) || !gct_is_library_site(lifetimes->context, part->site))
            continue;
        if (is_timer(lifetimes, part->type))
            return gct_class_of_method(context->names, part->site);
        for (guint k = 0; k < timers->len; k++)
            if (gct_type_refers_to(lifetimes, part->vtable, g_array_index(timers, uint64_t, k)))
                return part->type;
    }
    return NULL;
}

static bool goes_with(const gct_lifetimes *lifetimes, const struct gct_part *part,
                      const char *setter)
{
    return !part->survival.is_buffer && !gct_is_own_type(lifetimes->context, part->type) &&
           (gct_is_library_site(lifetimes->context, part->site) ||
            gct_is_made_by_class(part, setter));
}

/* Whether the program collects objects of the library that lead to the setter's, such as requests.
 * Those would stay after the timeouts. */
static bool is_kept(const gct_lifetimes *lifetimes, const GArray *parts, const char *setter)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) vtables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    gct_names_search(lifetimes->context->names, GCT_NAMES_TYPE, setter, names, vtables);
    guint count = MIN(parts->len, MAX_COMPARED);
    for (guint i = 0; i < count; i++) {
        const struct gct_part *held = gct_part_at(parts, i);
        bool leads_there = false;
        for (guint k = 0; !is_timer(lifetimes, held->type) && k < vtables->len; k++)
            leads_there |=
                gct_type_refers_to(lifetimes, held->vtable, g_array_index(vtables, uint64_t, k));
        for (guint k = 0; leads_there && k < count; k++) {
            const struct gct_part *holder = gct_part_at(parts, k);
            bool is_programs = gct_is_own_type(lifetimes->context, holder->type) ||
                               (holder->survival.is_buffer &&
                                !gct_is_library_site(lifetimes->context, holder->site));
            if (is_programs && holder->survival.trend == GCT_TREND_GROWING &&
                gct_type_refers_to(lifetimes, holder->vtable, held->vtable))
                return true;
        }
    }
    return false;
}

void gct_excuse_timeouts(const gct_lifetimes *lifetimes, GArray *parts)
{
    uint64_t end_ns = gct_time_at_clock(lifetimes, lifetimes->end);
    if (!gct_may_await_timeouts(lifetimes->context, end_ns - MIN(lifetimes->start_ns, end_ns)))
        return;
    const char *setter = find_setter(lifetimes, parts);
    for (guint i = 0; !setter && i < parts->len; i++) {
        struct gct_part *part = &g_array_index(parts, struct gct_part, i);
        part->may_await_timeouts = gct_is_library_site(lifetimes->context, part->site) &&
                                   !part->survival.is_buffer &&
                                   !gct_is_own_type(lifetimes->context, part->type);
    }
    if (!setter || is_kept(lifetimes, parts, setter))
        return;
    for (guint i = 0; i < parts->len; i++) {
        struct gct_part *part = &g_array_index(parts, struct gct_part, i);
        part->awaits_timeouts =
            part->survival.trend >= GCT_TREND_UNCLEAR && goes_with(lifetimes, part, setter);
        if (part->awaits_timeouts)
            part->survival.trend = GCT_TREND_SETTLED;
    }
}
