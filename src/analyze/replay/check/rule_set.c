/* Lists the groups of rules, and calls them in turn. */
#include "analyze/replay/check/rule_set.h"

#include "analyze/replay/check/barriers/barrier_incremental.h"
#include "analyze/replay/check/barriers/barrier_snapshot.h"
#include "analyze/replay/check/barriers/remembered.h"
#include "analyze/replay/check/references/ephemerons.h"
#include "analyze/replay/check/references/finalizers.h"
#include "analyze/replay/check/references/handles.h"
#include "analyze/replay/check/references/roots.h"
#include "analyze/replay/check/references/slots.h"
#include "analyze/replay/check/references/weak_links.h"
#include "analyze/replay/check/steps/object_rules.h"
#include "analyze/replay/check/steps/reached.h"
#include "analyze/replay/check/steps/sweeping.h"
#include "analyze/replay/check/steps/updates.h"
#include "analyze/replay/check/steps/work_list.h"
#include "analyze/replay/check/walks/snapshot_rules.h"
#include "analyze/replay/check/walks/walk_rules.h"
#include "analyze/replay/check/walks/walk_slots.h"

/* If several rules are broken at one step, the earliest in this list gives the first cause. So a
 * rule about the collector's work comes before a rule about the damage that follows from it. */
static const struct gct_rule_group *const all_groups[] = {
    &gct_object_rules,              /* single events */
    &gct_work_list_rules,           /* an object is not scanned */
    &gct_remembered_rules,          /* an old slot is not scanned */
    &gct_reached_rules,             /* a scanned reference is not followed */
    &gct_incremental_barrier_rules, /* a store during marking is not traced */
    &gct_snapshot_barrier_rules,    /* an overwritten value is not marked */
    &gct_updates_rules,             /* a scanned slot is not updated */
    &gct_ephemerons_rules,          /* the value of a live key is not traced */
    &gct_sweeping_rules,            /* memory is freed too early or too late */
    &gct_roots_rules,               /* a root is not scanned */
    &gct_strong_handles_rules,      /* a handle is not scanned */
    &gct_pinning_handles_rules,     /* the target of a handle is not pinned */
    &gct_slots_rules,               /* a slot is not scanned */
    &gct_finalizers_rules,          /* an object is not kept for its finalizer */
    &gct_weak_links_rules,          /* a weak link is not updated */
    &gct_walk_rules,                /* a walk reaches a lost object */
    &gct_walk_slots_rules,          /* a walk finds another object at a stale address */
    &gct_snapshot_rules,            /* a snapshot reaches a lost object */
};

G_STATIC_ASSERT(G_N_ELEMENTS(all_groups) <= GCT_MAX_RULE_GROUPS);

static void add_handler(struct gct_rule_set *set, const struct gct_rule_handler *handler,
                        void *state)
{
    struct gct_active_handler *last = set->handlers[handler->kind];
    while (last->inspect)
        last++;
    *last = (struct gct_active_handler){handler->inspect, state};
}

static void forget_group(void *active, const struct gct_step *step)
{
    (void)step;
    const struct gct_active_group *group = active;
    group->group->forget(group->state);
}

void gct_rule_set_init(struct gct_rule_set *set, struct gct_findings *findings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(all_groups); i++) {
        const struct gct_rule_group *group = all_groups[i];
        void *state = group->create ? group->create(findings) : findings;
        if (!state)
            continue;
        struct gct_active_group *active = &set->groups[set->count++];
        *active = (struct gct_active_group){group, state};
        if (group->forgets_on_abort) {
            add_handler(set, &(struct gct_rule_handler){GCT_EV_collection_abort, forget_group},
                        active);
            add_handler(set, &(struct gct_rule_handler){GCT_EV_heap_destroy, forget_group}, active);
        }
        if (group->removed)
            set->removers[set->remover_count++] = *active;
        for (const struct gct_rule_handler *handler = group->handlers;
             handler && handler->kind != GCT_EV_NONE; handler++)
            add_handler(set, handler, state);
    }
}

void gct_rule_set_clear(struct gct_rule_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->groups[i].group->destroy)
            set->groups[i].group->destroy(set->groups[i].state);
}

void gct_rule_set_end_tracing(const struct gct_rule_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->groups[i].group->end_tracing)
            set->groups[i].group->end_tracing(set->groups[i].state);
}

void gct_rule_set_explain(const struct gct_rule_set *set, const struct gct_step *step)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->groups[i].group->explain)
            set->groups[i].group->explain(set->groups[i].state, step);
}

void gct_rule_set_finish(const struct gct_rule_set *set, bool is_end_of_run)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->groups[i].group->finish)
            set->groups[i].group->finish(set->groups[i].state, is_end_of_run);
}

void gct_rule_set_forget(const struct gct_rule_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->groups[i].group->forget)
            set->groups[i].group->forget(set->groups[i].state);
}
