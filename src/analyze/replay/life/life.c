/* Runs the passes of `life`, and works out the object's fate and the caveats of the answer. */
#include "analyze/replay/life/life.h"

#include "analyze/replay/life/first_stay.h"
#include "analyze/replay/life/holders.h"
#include "analyze/replay/life/non_moving.h"
#include "analyze/replay/life/use_after_free.h"

static enum gct_fate fate_in_moving_heap(const gct_life *life)
{
    const struct gct_life_summary *summary = &life->summary;
    const bool *promised = life->guarantees.promised;
    if (summary->is_in_gap || summary->is_uncertain)
        return GCT_FATE_UNKNOWN;
    if (summary->departure == GCT_WAS_UNLOADED)
        return GCT_FATE_UNLOADED;
    if (summary->departure == GCT_WAS_FREED || summary->unreachable_at != GCT_NO_ENTRY)
        return GCT_FATE_FREED;
    if (!promised[GCT_EV_copy])
        return GCT_FATE_UNKNOWN;
    if (summary->is_doomed)
        return GCT_FATE_UNLOADED;
    /* If frees are logged, replacing an object without one is a fault and not a death. */
    if (summary->departure == GCT_WAS_REPLACED)
        return promised[GCT_EV_empty] ? GCT_FATE_UNKNOWN : GCT_FATE_FREED;
    return summary->departure == GCT_STAYED && promised[GCT_EV_empty] ? GCT_FATE_ALIVE
                                                                      : GCT_FATE_UNKNOWN;
}

static enum gct_fate fate_in_non_moving_heap(const struct gct_life_summary *summary)
{
    if (summary->is_uncertain)
        return GCT_FATE_UNKNOWN;
    if (summary->departure == GCT_WAS_UNLOADED)
        return GCT_FATE_UNLOADED;
    return summary->departure == GCT_STAYED ? GCT_FATE_ALIVE : GCT_FATE_FREED;
}

static void note_absence(gct_life *life, const struct gct_context *context)
{
    if (life->occupants.list->len > 0)
        life->caveats[GCT_ONLY_LATER_OCCUPANTS] = true;
    else if (life->guarantees.promised[GCT_EV_alloc] || gct_trace_has(context, GCT_EV_alloc))
        life->caveats[GCT_NEVER_OCCUPIED] = true;
    else
        life->caveats[GCT_NO_ALLOCATIONS_LOGGED] = true;
}

static void follow_in_non_moving_heap(gct_life *life, const struct gct_context *context)
{
    life->summary = gct_follow_non_moving(context, &life->guarantees, life->chosen, &life->history);
    life->fate = fate_in_non_moving_heap(&life->summary);
    if (gct_has_uncertain_order(life->chosen))
        life->caveats[GCT_OCCUPANTS_MAY_BE_REORDERED] = true;
    else if (life->summary.is_uncertain)
        life->caveats[GCT_MAY_HAVE_DIED_UNSEEN] = true;
    life->caveats[GCT_MAY_BE_A_LOOKALIKE] = !life->guarantees.promised[GCT_EV_alloc];
    const struct gct_object *object = &life->summary.last;
    struct gct_name type =
        gct_names_find(context->names, GCT_NAMES_TYPE, object->vtable, object->arrived_at);
    struct gct_type_site site = gct_site_of_type(context->names, type.text);
    life->site = site.site;
    life->caveats[GCT_IS_A_BATCH] = site.is_batched && life->chosen->later_vtable == 0;
    if (life->chosen->later_vtable != 0)
        life->summary.last.vtable = life->chosen->later_vtable;
}

static void note_missing_events(gct_life *life, const struct gct_context *context)
{
    const struct gct_life_summary *summary = &life->summary;
    const bool *promised = life->guarantees.promised;
    bool *caveats = life->caveats;
    if (summary->is_in_gap)
        caveats[GCT_LIVED_IN_GAP] = true;
    else if (!promised[GCT_EV_copy])
        caveats[GCT_MOVES_NOT_PROMISED] = true;
    else if (!promised[GCT_EV_empty])
        caveats[GCT_FREES_NOT_PROMISED] = true;
    caveats[GCT_NO_TRACING_LOGGED] =
        !gct_trace_has(context, GCT_EV_wbarrier) && !gct_trace_has(context, GCT_EV_store) &&
        !gct_trace_has(context, GCT_EV_pin) && !gct_trace_has(context, GCT_EV_mark);
    caveats[GCT_REUSED_WITHOUT_FREE] =
        summary->departure == GCT_WAS_REPLACED && promised[GCT_EV_empty] && !summary->is_in_gap;
    caveats[GCT_DEAD_BUT_NOT_FREED] = summary->departure == GCT_STAYED &&
                                      summary->unreachable_at != GCT_NO_ENTRY &&
                                      !summary->is_doomed;
    if (summary->stack == 0 && summary->allocated_at != GCT_NO_ENTRY &&
        gct_trace_has(context, GCT_EV_stack_frame))
        caveats[context->traits.samples_every_allocation ? GCT_STACK_NOT_GIVEN
                                                         : GCT_STACK_NOT_SAMPLED] = true;
}

/* A reference points to the start of its object. So if the address lies inside the chosen object,
 * the user may have a stale reference to an earlier one. */
static void find_earlier_start(gct_life *life)
{
    uint64_t address = life->query.address;
    if (life->chosen->object.extent.start == address)
        return;
    for (const struct gct_occupant *earlier = gct_occupant_at(&life->occupants, 0);
         earlier < life->chosen; earlier++) {
        if (earlier->object.extent.start == address) {
            life->caveats[GCT_EARLIER_OBJECT_BEGAN_HERE] = true;
            life->earlier_arrival = MAX(life->earlier_arrival, earlier->last_arrived_at);
        }
    }
}

static void follow_in_moving_heap(gct_life *life, const struct gct_context *context)
{
    struct gct_object first_stay = gct_find_first_stay(context, &life->guarantees, life->chosen,
                                                       life->occupants.gaps->len > 0);
    life->summary = gct_follow_object(context, &life->guarantees, first_stay, &life->history);
    gct_add_uses_after_free(context, &life->guarantees, &life->summary, &life->history);
    life->fate = fate_in_moving_heap(life);
    note_missing_events(life, context);
    find_earlier_start(life);
}

/* Whether missing events may hide another object that arrived after the chosen one, and before the
 * entry asked about. */
static bool gap_may_hide_successor(const gct_life *life, const struct gct_context *context)
{
    const GArray *gaps = life->occupants.gaps;
    uint64_t gap = 0;
    for (guint i = 0; i < gaps->len && gap <= life->query.entry; i++) {
        gap = g_array_index(gaps, uint64_t, i);
        if (gap > life->chosen->object.arrived_at)
            return life->chosen->departure == GCT_LOST_IN_GAP ||
                   life->chosen->left_at < life->query.entry;
    }
    return gct_reader_damage_count(context->reader) > 0;
}

static void note_successors(gct_life *life, const struct gct_context *context)
{
    const struct gct_occupant *chosen = life->chosen;
    life->is_stale = chosen->departure != GCT_STAYED && chosen->departure != GCT_LOST_IN_GAP &&
                     chosen->left_at < life->query.entry;
    if (gap_may_hide_successor(life, context))
        life->caveats[GCT_GAP_MAY_HIDE_SUCCESSOR] = true;
    else if (life->guarantees.promised[GCT_EV_copy] && !life->guarantees.promised[GCT_EV_alloc])
        life->caveats[GCT_SUCCESSOR_MAY_BE_UNLOGGED] = true;
}

/* Lists the occupants again if an earlier one has a dangling reference, because that one may have
 * been folded into others. */
static void prefer_dangling_occupant(gct_life *life, const struct gct_context *context)
{
    const struct gct_occupant *last = gct_last_occupant(&life->occupants);
    struct gct_dangling dangling =
        gct_find_dangling_occupant(context, &life->guarantees, &life->occupants);
    life->caveats[GCT_DANGLING_MAY_BE_MISSED] = dangling.is_partial && !dangling.is_found;
    if (!dangling.is_found || dangling.arrived_at >= last->object.arrived_at)
        return;
    life->dangling = dangling;
    life->last_arrival = last->object.arrived_at;
    life->choice.entry = dangling.arrived_at;
    gct_occupants_clear(&life->occupants);
    life->occupants = gct_find_occupants(context, &life->guarantees, &life->choice, NULL);
}

static void find_referrers(gct_life *life, const struct gct_context *context)
{
    const struct gct_occupant *chosen = life->chosen;
    const struct gct_life_summary *summary = &life->summary;
    guint stays = summary->arrivals->len;
    if (stays == 0)
        return;
    uint64_t *arrivals = &g_array_index(summary->arrivals, uint64_t, 0);
    if (arrivals[0] == chosen->object.arrived_at)
        arrivals[0] = chosen->present_from;
    bool has_died = gct_entry_of_death(summary) != GCT_NO_ENTRY;
    if (has_died)
        life->at_death = gct_find_object_referrers(context, &life->guarantees, summary, stays - 1);
    if (chosen->departure == GCT_MOVED_AWAY && (life->is_stale || !has_died))
        for (guint stay = 0; stay + 1 < stays && !life->at_move.list; stay++)
            if (arrivals[stay + 1] == chosen->left_at)
                life->at_move =
                    gct_find_object_referrers(context, &life->guarantees, summary, stay);
    life->caveats[GCT_REFERRERS_ARE_PARTIAL] =
        life->at_death.is_partial || life->at_move.is_partial;
}

/* Makes all the passes that follow the first. */
static void answer(void *state)
{
    gct_life *life = state;
    const struct gct_context *context = life->context;
    const struct gct_guarantees *guarantees = &life->guarantees;
    bool is_non_moving = guarantees->never_moves && !gct_can_identify_objects(guarantees);
    life->occupants = is_non_moving
                          ? gct_find_non_moving_occupants(context, guarantees, &life->choice)
                          : gct_find_occupants(context, guarantees, &life->choice, &life->replay);
    if (life->query.entry == UINT64_MAX)
        prefer_dangling_occupant(life, context);
    life->unlisted_occupants = gct_occupants_select(&life->occupants);
    life->chosen = gct_chosen_occupant(&life->occupants);
    if (life->chosen) {
        if (is_non_moving)
            follow_in_non_moving_heap(life, context);
        else
            follow_in_moving_heap(life, context);
        note_successors(life, context);
        gct_find_holders(context, guarantees, &life->history);
        find_referrers(life, context);
    } else {
        life->summary = gct_empty_life_summary();
        note_absence(life, context);
    }
    life->completeness = gct_completeness_of(context);
}

gct_life *gct_life_collect(gct_driver *driver, struct gct_life_query query)
{
    gct_life *life = g_new(gct_life, 1);
    *life = (gct_life){.context = gct_driver_context(driver), .query = query, .choice = query};
    gct_history_init(&life->history, query.folds);
    gct_guarantees_collect(driver, &life->guarantees, answer, life);
    gct_guarantees_collect_unsized_moves(driver, &life->guarantees);
    return life;
}

void gct_life_free(gct_life *life)
{
    gct_history_clear(&life->history);
    gct_object_referrers_clear(&life->at_move);
    gct_object_referrers_clear(&life->at_death);
    gct_life_summary_clear(&life->summary);
    gct_occupants_clear(&life->occupants);
    gct_guarantees_clear(&life->guarantees);
    g_free(life);
}
