/* The groups of rules that have work to do in one check, and the way in which each step of the
 * replay reaches those that it concerns. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_RULE_SET_H
#define GCT_ANALYZE_REPLAY_CHECK_RULE_SET_H

#include "analyze/replay/check/rule_group.h"

#define GCT_MAX_RULE_GROUPS 24

struct gct_rule_set {
    size_t count;
    struct gct_active_group {
        const struct gct_rule_group *group;
        void *state;
    } groups[GCT_MAX_RULE_GROUPS];
    /* The groups that have a `removed` function, which is called for nearly every object. */
    size_t remover_count;
    struct gct_active_group removers[GCT_MAX_RULE_GROUPS];
    /* For each kind of event, a list that ends at an entry whose `inspect` is NULL. */
    struct gct_active_handler {
        void (*inspect)(void *state, const struct gct_step *step);
        void *state;
    } handlers[GCT_KIND_LIMIT][GCT_MAX_RULE_GROUPS + 1];
};

/* The set must be all zeros. */
void gct_rule_set_init(struct gct_rule_set *set, struct gct_findings *findings);
void gct_rule_set_clear(struct gct_rule_set *set);

/* Each of these calls the function of the same name in every group. */
void gct_rule_set_end_tracing(const struct gct_rule_set *set);
void gct_rule_set_explain(const struct gct_rule_set *set, const struct gct_step *step);
void gct_rule_set_finish(const struct gct_rule_set *set, bool is_end_of_run);
void gct_rule_set_forget(const struct gct_rule_set *set);

static inline void gct_rule_set_removed(const struct gct_rule_set *set,
                                        const struct gct_object *object,
                                        const struct gct_step *step)
{
    for (size_t i = 0; i < set->remover_count; i++)
        set->removers[i].group->removed(set->removers[i].state, object, step);
}

static inline void gct_rule_set_inspect(const struct gct_rule_set *set, const struct gct_step *step)
{
    for (const struct gct_active_handler *handler = set->handlers[step->event->kind];
         handler->inspect; handler++)
        handler->inspect(handler->state, step);
}

#endif
