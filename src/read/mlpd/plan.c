/* Works out the plan of a pass from its filter and the index of buffers. */
#include "read/mlpd/plan.h"

#include "read/mlpd/stacks.h"
#include "read/mlpd/threads.h"

/* Whether a kind needs the decoder to follow methods. Each method is stored as a difference from
 * the previous one, whichever record held that. */
static bool needs_methods(const struct gct_schema *schema, unsigned kind)
{
    return kind != GCT_EV_stack_frame && (gct_schema_find_field(schema, "method") >= 0 ||
                                          gct_schema_find_field(schema, "methods") >= 0 ||
                                          gct_schema_find_field(schema, "stack") >= 0);
}

static uint64_t on_monos_clock(const struct gct_mlpd_capture *capture, uint64_t time_ns)
{
    return capture->origin + MIN(time_ns, UINT64_MAX - capture->origin);
}

/* Returns a time before which there are at most `entries` events. */
static uint64_t time_within(const struct gct_mlpd_capture *capture, uint64_t entries)
{
    uint64_t most = capture->derived_events->len;
    uint64_t time = 0;
    uint32_t frames = 0;
    for (guint i = 0; i < capture->by_start->len; i++) {
        const struct gct_mlpd_buffer *buffer = capture->by_start->pdata[i];
        while (frames < gct_mlpd_frame_count(capture->stacks) &&
               gct_mlpd_frame_at(capture->stacks, frames + 1)->first_time < buffer->first_time)
            frames++;
        if (most + frames > entries)
            break;
        time = buffer->first_time;
        most += buffer->entries;
    }
    return time;
}

void gct_mlpd_make_plan(const struct gct_mlpd_capture *capture, const gct_filter *filter,
                        struct gct_mlpd_plan *plan)
{
    *plan = (struct gct_mlpd_plan){.filter = filter};
    struct gct_mlpd_kinds partly_wanted = {0};
    for (unsigned kind = 0; kind < GCT_BUILT_IN_LIMIT; kind++) {
        const struct gct_schema *schema = &capture->trace->schemas[kind];
        if (!schema->type.in_trace)
            continue;
        if (!gct_filter_wants_kind(filter, kind, schema)) {
            gct_mlpd_add_kind(&partly_wanted, gct_mlpd_kind_group(kind));
            continue;
        }
        plan->wants_any = plan->wants_kind[kind] = true;
        plan->follows_methods |= needs_methods(schema, kind);
        gct_mlpd_add_kind(&plan->groups, gct_mlpd_kind_group(kind));
    }
    if (!gct_filter_searches(filter) && filter->threads->len == 0)
        for (size_t word = 0; word < G_N_ELEMENTS(partly_wanted.bits); word++)
            plan->whole_groups.bits[word] = plan->groups.bits[word] & ~partly_wanted.bits[word];
    plan->times = (struct gct_range){MAX(on_monos_clock(capture, filter->times.first),
                                         time_within(capture, filter->entries.first)),
                                     on_monos_clock(capture, filter->times.last)};
}

static bool has_wanted(const struct gct_mlpd_plan *plan, const struct gct_mlpd_buffer *buffer,
                       unsigned group)
{
    return gct_mlpd_has_kind(&plan->groups, group) && gct_mlpd_has_kind(&buffer->kinds, group);
}

static bool wants_buffer(const struct gct_mlpd_capture *capture, const struct gct_mlpd_plan *plan,
                         const struct gct_mlpd_buffer *buffer)
{
    /* Counters are stored as changes, so a later value depends on all the earlier ones. */
    if (has_wanted(plan, buffer, GCT_EV_counter_int))
        return true;
    if (!gct_mlpd_kinds_meet(&plan->groups, &buffer->kinds) ||
        !gct_range_overlaps(plan->times, buffer->first_time, buffer->last_time))
        return false;
    if (plan->filter->threads->len == 0 || has_wanted(plan, buffer, GCT_EV_cpu_sample))
        return true;
    struct gct_mlpd_thread thread =
        gct_mlpd_thread_at(capture, buffer->thread, gct_mlpd_buffer_start(buffer));
    return thread.until.time <= buffer->last_time || gct_filter_has_thread(plan->filter, thread.id);
}

void gct_mlpd_choose_buffers(const struct gct_mlpd_capture *capture,
                             const struct gct_mlpd_plan *plan, GPtrArray *wanted,
                             GPtrArray *counted, GHashTable *in_both)
{
    bool wants_calls = gct_mlpd_has_kind(&plan->groups, GCT_EV_method_enter);
    const struct gct_mlpd_buffer *last_with_calls = NULL;
    for (guint i = 0; i < capture->by_start->len; i++) {
        struct gct_mlpd_buffer *buffer = capture->by_start->pdata[i];
        bool is_wanted = wants_buffer(capture, plan, buffer);
        bool alternates = false;
        if (is_wanted && !wants_calls && gct_mlpd_has_kind(&buffer->kinds, GCT_EV_method_enter)) {
            alternates = last_with_calls && last_with_calls->last_time > buffer->first_time;
            last_with_calls = buffer;
        }
        if (is_wanted)
            g_ptr_array_add(wanted, buffer);
        if (!is_wanted || alternates)
            g_ptr_array_add(counted, buffer);
        if (alternates)
            g_hash_table_add(in_both, buffer);
    }
}
