/* Looks up checks, times and references between types in the result of collector.c. */
#include "analyze/lifetimes/lifetimes.h"

#include "base/sorted.h"

double gct_live_bytes_at(const gct_lifetimes *lifetimes, const struct gct_sample_check *check)
{
    double bytes = 0;
    for (guint i = 0; i < lifetimes->samples->len; i++)
        if (gct_is_alive_at(gct_sample_at(lifetimes, i), check))
            bytes += (double)gct_sample_at(lifetimes, i)->weight;
    return bytes;
}

const struct gct_sample_check *gct_last_full_check(const gct_lifetimes *lifetimes)
{
    guint count = lifetimes->reviewed->len;
    return count > 0 ? gct_check_at(lifetimes->reviewed, count - 1) : NULL;
}

const struct gct_sample_check *gct_check_between(const gct_lifetimes *lifetimes,
                                                 uint64_t first_entry, uint64_t last_entry)
{
    for (guint i = lifetimes->reviewed->len + 1; i-- > 0;) {
        const struct gct_sample_check *check = i < lifetimes->reviewed->len
                                                   ? gct_check_at(lifetimes->reviewed, i)
                                                   : &lifetimes->after_teardown;
        if (check->index > 0 && check->entry >= first_entry && check->entry <= last_entry)
            return check;
    }
    return NULL;
}

double gct_position_at_clock(const gct_lifetimes *lifetimes, uint64_t clock, uint64_t end)
{
    const gct_work_clock *work = lifetimes->work_clock;
    double start = gct_work_at(work, lifetimes->start);
    return (gct_work_at(work, clock) - start) / MAX(gct_work_at(work, end) - start, 1);
}

uint64_t gct_clock_at_position(const gct_lifetimes *lifetimes, double position, uint64_t end)
{
    const gct_work_clock *work = lifetimes->work_clock;
    double start = gct_work_at(work, lifetimes->start);
    return gct_allocated_at(work, start + position * (gct_work_at(work, end) - start));
}

uint64_t gct_time_at_clock(const gct_lifetimes *lifetimes, uint64_t clock)
{
    const GArray *checks = lifetimes->checks;
    guint next = (guint)gct_count_keys_up_to(checks->data, checks->len,
                                             sizeof(struct gct_sample_check), clock);
    struct gct_sample_check before =
        next > 0
            ? *gct_check_at(checks, next - 1)
            : (struct gct_sample_check){.clock = lifetimes->start, .clock_ns = lifetimes->start_ns};
    if (next == checks->len || clock <= before.clock)
        return before.clock_ns;
    const struct gct_sample_check *after = gct_check_at(checks, next);
    double share = (double)(clock - before.clock) / (double)(after->clock - before.clock);
    uint64_t between_ns = after->clock_ns - MIN(before.clock_ns, after->clock_ns);
    return before.clock_ns + (uint64_t)MIN(share * (double)between_ns, 0x1p63);
}

/* `from` and `to` are numbers of vtables. */
static bool has_reference(const gct_lifetimes *lifetimes, uint32_t from, uint32_t to)
{
    return gct_numbering_find(&lifetimes->type_references, gct_pair_key(from, to)) != GCT_NONE;
}

bool gct_type_refers_to(const gct_lifetimes *lifetimes, uint64_t vtable, uint64_t target)
{
    return has_reference(lifetimes, gct_numbering_find(&lifetimes->vtables, vtable),
                         gct_numbering_find(&lifetimes->vtables, target));
}

bool gct_type_leads_to(const gct_lifetimes *lifetimes, uint64_t vtable, uint64_t target)
{
    uint32_t from = gct_numbering_find(&lifetimes->vtables, vtable);
    uint32_t to = gct_numbering_find(&lifetimes->vtables, target);
    for (uint32_t between = 0; between < lifetimes->vtables.count; between++)
        if (has_reference(lifetimes, from, between) && has_reference(lifetimes, between, to))
            return true;
    return false;
}

const GArray *gct_sample_places(const gct_lifetimes *lifetimes, uint64_t first_entry,
                                uint64_t last_entry)
{
    for (const GList *link = lifetimes->snapshots.head; link; link = link->next) {
        const struct gct_snapshot_samples *snapshot = link->data;
        if (snapshot->first_entry >= first_entry && snapshot->first_entry <= last_entry)
            return snapshot->places;
    }
    return NULL;
}
