/* Runs the passes, and shares each among as many consumers as it can.
 *
 * Consumers whose filters differ only in their kinds form a group. A group reads through one
 * cursor, whose filter passes every kind that a member wants, and each batch is divided among the
 * members by kind. A consumer that searches for addresses, or that has ranges or threads of its
 * own, gets a pass to itself, because the reader can then skip most of the trace for it.
 *
 * A gap ends the sharing, because the filter decides which events are lost and which are flagged as
 * following the gap. Each member then reads from the start again with a cursor of its own, and
 * skips the events that it has already had. It knows them by their entries and not by their number,
 * because a recorder with a size limit may have overwritten some of them in the meantime. */
#include "trace/driver.h"

#include "read/cursor.h"
#include "read/filter.h"

/* A set of the members of a group, with one bit for each. */
typedef uint64_t member_set;
#define MAX_MEMBERS 64U

struct member {
    struct gct_consumer consumer;
    bool is_grouped;
    uint64_t next_entry;   /* one more than the last entry that the consumer has had */
    uint64_t resume_entry; /* 0, or the value of `next_entry` when a gap ended the sharing */
};

struct group {
    const struct gct_context *context;
    struct member *members[MAX_MEMBERS];
    size_t count;
    member_set active;                  /* those that have not stopped */
    member_set wanting[GCT_KIND_LIMIT]; /* for each kind, those that want it */
    /* For the current batch: those that want all of its events, and those that want any. */
    member_set wanting_all;
    member_set wanting_any;
    GArray *selected; /* of struct gct_event: the part of a batch that one member wants */
};

struct gct_driver {
    const struct gct_context *context;
    GArray *waiting; /* of struct member, for the next pass */
};

gct_driver *gct_driver_new(const struct gct_context *context)
{
    gct_driver *driver = g_new(gct_driver, 1);
    *driver = (gct_driver){context, g_array_new(FALSE, FALSE, sizeof(struct member))};
    return driver;
}

void gct_driver_free(gct_driver *driver)
{
    for (guint i = 0; i < driver->waiting->len; i++)
        gct_filter_free(g_array_index(driver->waiting, struct member, i).consumer.filter);
    g_array_unref(driver->waiting);
    g_free(driver);
}

const struct gct_context *gct_driver_context(const gct_driver *driver)
{
    return driver->context;
}

void gct_driver_add(gct_driver *driver, struct gct_consumer consumer)
{
    /* A consumer that takes no events needs no group. */
    struct member member = {.consumer = consumer, .is_grouped = !consumer.consume};
    if (!consumer.filter)
        member.consumer.filter = gct_filter_new();
    g_array_append_val(driver->waiting, member);
}

static member_set only(size_t index)
{
    return (member_set)1 << index;
}

static bool is_alone(const struct group *group)
{
    return (group->active & (group->active - 1)) == 0;
}

static const gct_filter *first_active_filter(const struct group *group)
{
    return group->members[__builtin_ctzll(group->active)]->consumer.filter;
}

static void add_member(struct group *group, struct member *member)
{
    member_set bit = only(group->count);
    group->members[group->count++] = member;
    group->active |= bit;
    member->is_grouped = true;
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
        group->wanting[kind] |= gct_filter_allows_kind(member->consumer.filter, kind) ? bit : 0;
}

static gct_filter *new_shared_filter(const struct group *group)
{
    gct_filter *filter = gct_filter_copy_scope(first_active_filter(group));
    gct_filter_add_kind(filter, GCT_EV_NONE); /* a filter without any kind would pass them all */
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
        if (group->wanting[kind] & group->active)
            gct_filter_add_kind(filter, kind);
    return filter;
}

static member_set wanting_calls(const struct group *group)
{
    return group->active &
           (group->wanting[GCT_EV_method_enter] | group->wanting[GCT_EV_method_leave] |
            group->wanting[GCT_EV_method_unwind]);
}

/* A run cannot be divided, so calls are packed only if all who want any take every one packed. */
static unsigned cursor_options(const struct group *group)
{
    member_set taking_runs = wanting_calls(group);
    for (unsigned kind = GCT_EV_method_enter; kind <= GCT_EV_method_unwind; kind++)
        taking_runs &= group->wanting[kind];
    unsigned options = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct gct_consumer *consumer = &group->members[i]->consumer;
        if (group->active & only(i) && consumer->reads_ahead)
            options |= GCT_CURSOR_READS_AHEAD;
        if (!consumer->consume_calls)
            taking_runs &= ~only(i);
    }
    if (taking_runs != 0 && taking_runs == wanting_calls(group))
        options |= GCT_CURSOR_PACKS_CALLS;
    return options;
}

/* Gives a member those of the events that it wants. Returns false if it needs no more. */
static bool deliver_events(struct group *group, size_t index, const struct gct_event *events,
                           size_t count)
{
    member_set bit = only(index);
    if (!(group->wanting_any & bit))
        return true;
    if (!(group->wanting_all & bit)) {
        if (group->selected->len < count)
            g_array_set_size(group->selected, (guint)count);
        struct gct_event *selected = (void *)group->selected->data;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (group->wanting[events[i].kind] & bit)
                selected[kept++] = events[i];
        events = selected;
        count = kept;
    }
    struct member *member = group->members[index];
    for (; count > 0 && events->entry < member->resume_entry; count--)
        events++;
    if (count == 0)
        return true;
    member->next_entry = events[count - 1].entry + 1;
    return member->consumer.consume(member->consumer.state, events, count);
}

static void deliver_run(struct member *member, struct gct_call_run run)
{
    if (run.first_entry + run.count <= member->resume_entry)
        return;
    size_t repeats = (size_t)(MAX(member->resume_entry, run.first_entry) - run.first_entry);
    run.first_entry += repeats;
    run.calls += repeats;
    run.count -= repeats;
    member->next_entry = run.first_entry + run.count;
    member->consumer.consume_calls(member->consumer.state, &run);
}

/* Returns false if the member needs no more events. */
static bool deliver_batch(struct group *group, size_t index, const struct gct_batch *batch)
{
    size_t run_count = wanting_calls(group) & only(index) ? batch->run_count : 0;
    size_t done = 0;
    for (size_t i = 0; i < run_count; i++) {
        const struct gct_batch_run *run = &batch->runs[i];
        if (!deliver_events(group, index, batch->events + done, run->events_before - done))
            return false;
        deliver_run(group->members[index], run->run);
        done = run->events_before;
    }
    return deliver_events(group, index, batch->events + done, batch->count - done);
}

static void find_takers(struct group *group, const struct gct_batch *batch)
{
    member_set all = group->active;
    member_set any = 0;
    for (size_t i = 0; i < batch->count; i++) {
        member_set takers = group->wanting[batch->events[i].kind];
        all &= takers;
        any |= takers;
    }
    group->wanting_all = all;
    group->wanting_any = any;
}

/* Returns false if it has stopped at a gap. `is_shared` is false if the cursor has the filter of
 * the only active member, and then a gap does not stop it. */
static bool read_cursor(struct group *group, gct_read_cursor *cursor, bool is_shared)
{
    group->wanting_all = group->wanting_any = group->active;
    while (group->active != 0) {
        const struct gct_batch *batch = gct_cursor_next(cursor);
        if (is_shared && batch->has_gap)
            return false;
        if (gct_batch_is_empty(batch))
            break;
        if (group->context->progress)
            group->context->progress(gct_cursor_progress(cursor));
        if (is_shared)
            find_takers(group, batch);
        for (size_t i = 0; i < group->count; i++)
            if (group->active & only(i) && !deliver_batch(group, i, batch))
                group->active &= ~only(i);
    }
    return true;
}

/* Reads from the start for the active members. Returns false if a gap has ended the sharing. */
static bool make_pass(struct group *group)
{
    gct_filter *shared = is_alone(group) ? NULL : new_shared_filter(group);
    gct_read_cursor *cursor =
        gct_cursor_open(group->context->reader, shared ? shared : first_active_filter(group),
                        cursor_options(group));
    bool has_finished = read_cursor(group, cursor, shared != NULL);
    gct_cursor_close(cursor);
    gct_filter_free(shared);
    if (group->context->progress)
        group->context->progress(1);
    return has_finished;
}

/* Serves the first of the members, together with those of the others that can share its pass. */
static void serve_group(const struct gct_context *context, struct member *members, size_t count)
{
    g_autoptr(GArray) selected = g_array_new(FALSE, FALSE, sizeof(struct gct_event));
    struct group group = {.context = context, .selected = selected};
    add_member(&group, &members[0]);
    for (size_t i = 1; i < count && group.count < MAX_MEMBERS; i++)
        if (!members[i].is_grouped && gct_filters_differ_only_in_kinds(members[0].consumer.filter,
                                                                       members[i].consumer.filter))
            add_member(&group, &members[i]);
    if (make_pass(&group))
        return;
    member_set unfinished = group.active;
    for (size_t i = 0; i < group.count; i++) {
        group.members[i]->resume_entry = group.members[i]->next_entry;
        group.active = unfinished & only(i);
        if (group.active != 0)
            make_pass(&group);
    }
}

void gct_driver_step(gct_driver *driver)
{
    gsize count = 0;
    g_autofree struct member *members = g_array_steal(driver->waiting, &count);
    for (size_t i = 0; i < count; i++)
        if (!members[i].is_grouped)
            serve_group(driver->context, members + i, count - i);
    for (size_t i = 0; i < count; i++) {
        const struct gct_consumer *consumer = &members[i].consumer;
        gct_filter_free(consumer->filter);
        if (consumer->finish)
            consumer->finish(consumer->state);
    }
}

void gct_driver_run(gct_driver *driver)
{
    while (driver->waiting->len > 0)
        gct_driver_step(driver);
}

void gct_run_pass(const struct gct_context *context, struct gct_consumer consumer)
{
    gct_driver *driver = gct_driver_new(context);
    gct_driver_add(driver, consumer);
    gct_driver_run(driver);
    gct_driver_free(driver);
}
