/* Decides from the history of a loss which fault caused it. */
#include "analyze/replay/check/diagnosis/diagnosis.h"

#include "analyze/replay/check/diagnosis/loss_history.h"
#include "analyze/replay/model/heap_model.h"

struct verdict {
    enum gct_fault fault;
    uint64_t first;
    uint64_t second;
};

/* A history, and what the trace lets one conclude from it. */
struct inquiry {
    const struct gct_declared_design *design;
    const struct gct_loss_history *history;
    const struct gct_losing_collection *collection;
    const struct gct_last_seen *seen;
    uint8_t oldest_generation;
    /* If these are true, a step that was not logged did not happen. */
    bool shows_root_scans;
    bool shows_scans;
    bool shows_stores;
};

/* Returns the entry if it lies in the collection that lost the value, and otherwise 0. */
static uint64_t in_collection(const struct inquiry *inquiry, uint64_t entry)
{
    const struct gct_losing_collection *collection = inquiry->collection;
    return collection->id.is_known && entry > collection->began_at ? entry : 0;
}

/* Whether the program ran while the collection was tracing, and after the entry. */
static bool program_ran_after(const struct inquiry *inquiry, uint64_t entry)
{
    return in_collection(inquiry, inquiry->seen->program_ran_at) > entry;
}

static bool has_marking_barrier(const struct inquiry *inquiry)
{
    return inquiry->design->barriers & (GCT_BARRIER_INCREMENTAL_UPDATE | GCT_BARRIER_SNAPSHOT);
}

/* Whether the program may have written the slot after the collection had scanned it. Without steps
 * or pauses, a trace need not show that the program ran. */
static bool may_have_written_after_scan(const struct inquiry *inquiry)
{
    uint64_t scan = in_collection(inquiry, inquiry->seen->slot_scanned_at);
    return scan && (program_ran_after(inquiry, scan) ||
                    (has_marking_barrier(inquiry) && !inquiry->history->has_pauses));
}

static bool marks_beside_program(const struct inquiry *inquiry)
{
    if (inquiry->collection->id.is_known &&
        (inquiry->history->has_pauses || !has_marking_barrier(inquiry)))
        return program_ran_after(inquiry, 0);
    return has_marking_barrier(inquiry);
}

/* Objects such as stacks have no barrier, and the collector must scan them again unasked. */
static bool may_lack_barrier(const struct inquiry *inquiry)
{
    return inquiry->shows_stores && inquiry->history->has_stores &&
           !inquiry->history->has_stores_in_type;
}

/* Returns an entry before `limit` which shows that the reference had the value by then, or 0. */
static uint64_t held_before(const struct inquiry *inquiry, uint64_t limit)
{
    const struct gct_reference_signs *signs = &inquiry->history->signs;
    const uint64_t entries[] = {signs->stored_at, signs->scanned_at, signs->first_walked_at,
                                signs->stored_nearby_at};
    /* If the collection then found another value in the slot, what came before no longer counts. */
    uint64_t scan = in_collection(inquiry, inquiry->seen->slot_scanned_at);
    uint64_t refuted_at = scan < limit && signs->scanned_at < scan ? scan : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        if (entries[i] > refuted_at && entries[i] < limit)
            return entries[i];
    return 0;
}

/* Whether the reference certainly got the lost address only after the collection had traced. */
static bool was_stored_later(const struct inquiry *inquiry)
{
    const struct gct_loss_history *history = inquiry->history;
    uint64_t traced_at = inquiry->collection->traced_at;
    /* A collection that stops the program sees all that a slot holds. */
    uint64_t scan = in_collection(inquiry, inquiry->seen->slot_scanned_at);
    bool had_other_value = scan && !in_collection(inquiry, history->signs.scanned_at) &&
                           !may_have_written_after_scan(inquiry) &&
                           history->program_ran_at > traced_at;
    return history->stored_later_at != 0 || history->signs.stored_at > traced_at ||
           history->finding->holder_id > traced_at || history->walk_missed_at != 0 ||
           had_other_value;
}

/* The program moved the value from a slot that the marker had yet to scan into one that it would
 * not scan again. A snapshot barrier should have marked it when the first slot was overwritten. */
static struct verdict judge_snapshot_barrier(const struct inquiry *inquiry)
{
    uint64_t overwrite = in_collection(inquiry, inquiry->seen->value_overwritten_at);
    uint64_t birth = in_collection(inquiry, inquiry->history->value.id);
    if (birth)
        return (struct verdict){GCT_FAULT_BORN_UNMARKED, .first = birth};
    if (overwrite)
        return (struct verdict){GCT_FAULT_OVERWRITE_IGNORED, .first = overwrite};

    return (struct verdict){.fault = inquiry->shows_stores ? GCT_FAULT_OVERWRITE_NOT_LOGGED
                                                           : GCT_FAULT_HIDDEN_FROM_SNAPSHOT};
}

static bool relies_on_snapshot(const struct inquiry *inquiry)
{
    unsigned barriers = inquiry->design->barriers;
    return barriers & GCT_BARRIER_SNAPSHOT &&
           (!(barriers & GCT_BARRIER_INCREMENTAL_UPDATE) ||
            in_collection(inquiry, inquiry->seen->value_overwritten_at));
}

/* The slot was scanned with another value and the program has not run since, so the collector put
 * the value there itself. It may have read it from a root that it does not scan. */
static struct verdict judge_rewritten_slot(const struct inquiry *inquiry)
{
    const struct gct_last_seen *seen = inquiry->seen;
    const struct gct_walked_reference *earlier = &seen->walked;
    if (earlier->entry != 0 && earlier->holder == 0 && earlier->slot != 0 &&
        inquiry->shows_root_scans && !in_collection(inquiry, seen->walked_slot_scanned_at) &&
        inquiry->history->walked_slot_found_at != 0)
        return (struct verdict){GCT_FAULT_EARLIER_ROOT_NOT_SCANNED, .first = earlier->entry};
    return (struct verdict){GCT_FAULT_WRITTEN_AFTER_SCAN, .first = seen->slot_scanned_at};
}

/* No scan of the root is known. If the program ran after the first roots were scanned, the root may
 * have been empty or unused then, and be left out only when the others are scanned again. */
static struct verdict judge_unscanned_root(const struct inquiry *inquiry)
{
    uint64_t scan = in_collection(inquiry, inquiry->seen->roots_began_at);
    if (scan && program_ran_after(inquiry, scan) && !held_before(inquiry, scan))
        return (struct verdict){GCT_FAULT_ROOT_MISSED_AT_END, .first = scan};
    return (struct verdict){.fault = GCT_FAULT_ROOT_NOT_SCANNED};
}

static struct verdict judge_root(const struct inquiry *inquiry)
{
    const struct gct_last_seen *seen = inquiry->seen;
    /* A cycle collector scans no roots. It infers them from the counts that are left when it has
     * subtracted the references between objects. */
    if (inquiry->design->frees_without_tracing && !inquiry->shows_root_scans &&
        seen->root_scanned_at == 0 && inquiry->history->loss != GCT_LOST_BY_MOVE)
        return (struct verdict){.fault = GCT_FAULT_ROOT_MISCOUNTED};
    if (!inquiry->shows_root_scans)
        return (struct verdict){.fault = GCT_FAULT_ROOT_MISSED};
    uint64_t own_scan = in_collection(inquiry, seen->slot_scanned_at);
    uint64_t scan = own_scan ? own_scan : in_collection(inquiry, seen->root_scanned_at);
    bool may_have_changed =
        own_scan ? may_have_written_after_scan(inquiry)
                 : scan && program_ran_after(inquiry, scan) && !held_before(inquiry, scan);
    if (!may_have_changed)
        return own_scan ? judge_rewritten_slot(inquiry) : judge_unscanned_root(inquiry);
    return relies_on_snapshot(inquiry)
               ? judge_snapshot_barrier(inquiry)
               : (struct verdict){GCT_FAULT_ROOT_NOT_RESCANNED, .first = scan};
}

/* Whether the holder was older than anything that the collection traced. */
static bool has_old_holder(const struct inquiry *inquiry)
{
    const struct gct_loss_history *history = inquiry->history;
    const struct gct_losing_collection *collection = inquiry->collection;
    uint8_t holder = collection->holder_generation;
    uint8_t value = history->value.generation;
    /* Without marks, the model cannot tell which objects have survived. */
    if (inquiry->design->ageing == GCT_AGE_BY_SURVIVAL) {
        if (holder == 0 && history->finding->holder_id < collection->previous_at)
            holder = 1;
        value = history->value.id < collection->previous_at;
    }
    if (collection->id.is_known)
        return holder > collection->id.generation &&
               collection->id.generation < inquiry->oldest_generation;
    return holder > value && holder != GCT_NO_GENERATION &&
           inquiry->seen->holder_survived_at <= inquiry->seen->program_ran_at;
}

static struct verdict judge_old_holder(const struct inquiry *inquiry)
{
    const struct gct_loss_history *history = inquiry->history;
    const struct gct_reference_signs *signs = &history->signs;
    uint64_t young_at = inquiry->seen->holder_young_at;
    if (!inquiry->collection->id.is_known)
        return (struct verdict){.fault = GCT_FAULT_OLD_SLOT_MISSED};
    if (young_at > history->value.id && signs->stored_at < young_at) {
        uint64_t sign = held_before(inquiry, inquiry->collection->began_at);
        if (!sign)
            return (struct verdict){.fault = GCT_FAULT_OLD_SLOT_MISSED};
        /* A later scan shows that the slot was remembered at first. */
        if (signs->scanned_at < inquiry->seen->holder_old_since ||
            inquiry->seen->holder_old_since == 0)
            return (struct verdict){GCT_FAULT_PROMOTED_SLOT_DROPPED, .first = sign};
    }
    if (signs->scanned_at > signs->stored_at && !may_lack_barrier(inquiry))
        return (struct verdict){GCT_FAULT_OLD_SLOT_DROPPED, .first = signs->scanned_at};
    if (signs->stored_at)
        return (struct verdict){GCT_FAULT_OLD_STORE_FORGOTTEN, .first = signs->stored_at};
    if (may_lack_barrier(inquiry))
        return (struct verdict){GCT_FAULT_HOLDER_NOT_RESCANNED,
                                .first = inquiry->seen->holder_scanned_at};
    return (struct verdict){.fault = inquiry->shows_stores ? GCT_FAULT_OLD_STORE_NOT_LOGGED
                                                           : GCT_FAULT_OLD_SLOT_MISSED};
}

/* The holder was scanned at `scan`, or else was born black, and the program ran after that. */
static struct verdict judge_black_holder(const struct inquiry *inquiry, uint64_t scan)
{
    const struct gct_loss_history *history = inquiry->history;
    uint64_t black_at = scan ? scan : history->finding->holder_id;
    uint64_t store = MAX(history->signs.stored_at, history->signs.stored_nearby_at);
    bool is_changed = !scan || store > black_at || history->value.id > black_at ||
                      in_collection(inquiry, inquiry->seen->slot_scanned_at);
    /* A collector that logs the scans of null slots would have logged that of this one. */
    bool must_show_scan =
        history->logs_null_scans && history->finding->holder_offset != GCT_NO_OFFSET;
    if (!is_changed && (must_show_scan || held_before(inquiry, black_at)))
        return (struct verdict){GCT_FAULT_FIELD_NOT_TRACED, .first = scan};
    /* The value got into the slot somehow, and only the first stores into an object may be left
     * out. A field that is traced elsewhere was probably passed over here because it was null. */
    uint64_t collected_at = history->holder_first_collected_at;
    uint64_t earlier_value = inquiry->seen->walked_value_id;
    bool is_later_store = (collected_at != 0 && history->value.id > collected_at) ||
                          (earlier_value != 0 && earlier_value != history->value.id);
    bool lacks_store =
        inquiry->shows_stores && store == 0 && (history->is_field_traced || is_later_store);
    if (!is_changed && !lacks_store)
        return (struct verdict){GCT_FAULT_FIELD_OR_BARRIER, .first = scan};
    if (relies_on_snapshot(inquiry))
        return judge_snapshot_barrier(inquiry);
    if (store > black_at)
        return (struct verdict){GCT_FAULT_MARKING_STORE_IGNORED, black_at, store};
    if (scan && may_lack_barrier(inquiry))
        return (struct verdict){GCT_FAULT_HOLDER_NOT_RESCANNED, .first = scan};
    return (struct verdict){scan ? GCT_FAULT_MARKING_STORE_NOT_LOGGED
                                 : GCT_FAULT_BLACK_BIRTH_NOT_SCANNED,
                            .first = black_at};
}

/* Whether the holder was marked between collections, and so looks old, but still awaits its scan.
 * An object without references needs none, so it must have been listed or may have had the value.
 */
static bool awaits_early_scan(const struct inquiry *inquiry)
{
    const struct gct_last_seen *seen = inquiry->seen;
    uint64_t mark = seen->holder_marked_early_at;
    return inquiry->shows_scans && mark > seen->holder_scanned_at &&
           mark == seen->holder_survived_at &&
           (seen->holder_enqueued_at > seen->holder_scanned_at ||
            inquiry->history->value.id < mark);
}

static struct verdict judge_holder(const struct inquiry *inquiry)
{
    const struct gct_last_seen *seen = inquiry->seen;
    const struct gct_declared_design *design = inquiry->design;
    if (awaits_early_scan(inquiry))
        return (struct verdict){GCT_FAULT_EARLY_MARK_DROPPED,
                                .first = seen->holder_marked_early_at};
    if (has_old_holder(inquiry) && !in_collection(inquiry, seen->holder_scan_began_at))
        return judge_old_holder(inquiry);
    uint64_t scan = in_collection(inquiry, seen->holder_scanned_at);
    uint64_t survival = in_collection(inquiry, seen->holder_survived_at);
    if (!inquiry->shows_scans)
        return (struct verdict){.fault = marks_beside_program(inquiry)
                                             ? GCT_FAULT_FIELD_MISSED_IN_MARKING
                                             : GCT_FAULT_FIELD_MISSED};
    if (scan && (program_ran_after(inquiry, scan) || may_have_written_after_scan(inquiry)))
        return judge_black_holder(inquiry, scan);
    if (in_collection(inquiry, seen->slot_scanned_at))
        return judge_rewritten_slot(inquiry);
    if (scan)
        return (struct verdict){GCT_FAULT_FIELD_NOT_TRACED, .first = scan};
    if (in_collection(inquiry, inquiry->history->finding->holder_id) &&
        (design->births == GCT_BORN_BLACK || !survival))
        return judge_black_holder(inquiry, 0);
    if (survival)
        return (struct verdict){GCT_FAULT_HOLDER_NOT_SCANNED, .first = survival};
    return (struct verdict){.fault = inquiry->history->holder.generation == GCT_NO_GENERATION
                                         ? GCT_FAULT_IMMORTAL_NOT_SCANNED
                                         : GCT_FAULT_FIELD_MISSED};
}

/* The program had the address after the loss. Only a walk can show that it did not read it from a
 * reference that the collector had missed. */
static struct verdict judge_unreferenced(const struct inquiry *inquiry)
{
    const struct gct_loss_history *history = inquiry->history;
    if (history->walk_missed_at)
        return (struct verdict){history->has_reference || history->is_from_program
                                    ? GCT_FAULT_UNROOTED
                                    : GCT_FAULT_STALE_REFERENCE,
                                .first = history->walk_missed_at};
    bool was_stored = history->is_from_program || history->stored_later_at != 0;
    return (struct verdict){.fault = was_stored && inquiry->shows_scans && inquiry->shows_root_scans
                                         ? GCT_FAULT_PROBABLY_UNROOTED
                                         : GCT_FAULT_UNROOTED_OR_MISSED};
}

static struct verdict judge_weak_reference(const struct inquiry *inquiry)
{
    const struct gct_loss_history *history = inquiry->history;
    /* A walk may leave out a weak reference that is yet to be cleared. */
    bool is_new = history->walk_missed_at && !held_before(inquiry, history->lost_at);
    if (is_new || history->finding->holder_id > inquiry->collection->traced_at)
        return judge_unreferenced(inquiry);
    bool is_unseen = !history->is_root && has_old_holder(inquiry) &&
                     !in_collection(inquiry, inquiry->seen->holder_scanned_at);
    return (struct verdict){.fault = is_unseen ? GCT_FAULT_OLD_WEAK_NOT_PROCESSED
                                               : GCT_FAULT_WEAK_NOT_PROCESSED};
}

/* Whether a nested collection promoted the value into a marking that does not trace what is new,
 * and the sweep then took it for garbage. */
static bool was_promoted_unmarked(const struct inquiry *inquiry)
{
    const struct gct_object *value = &inquiry->history->value;
    return inquiry->history->loss == GCT_LOST_BY_FREE && value->flags & GCT_OBJECT_MAYBE_MARKED &&
           (value->survived_by == GCT_EV_copy || value->survived_by == GCT_EV_promote) &&
           in_collection(inquiry, value->survived_at) && inquiry->collection->id.generation > 0 &&
           inquiry->design->barriers & GCT_BARRIER_SNAPSHOT;
}

/* Whether the finding says only that the program had the value during marking. */
static bool is_about_stored_value(const struct gct_finding *finding)
{
    return finding->violation == GCT_STORED_NOT_MARKED;
}

/* A value that only weak references held is no part of a snapshot, so whoever reads one of them
 * during marking must mark it. */
static bool was_read_weakly(const struct inquiry *inquiry)
{
    unsigned barriers = inquiry->design->barriers;
    return inquiry->history->loss == GCT_LOST_UNMARKED && inquiry->seen->only_weak_at != 0 &&
           barriers & GCT_BARRIER_SNAPSHOT && !(barriers & GCT_BARRIER_INCREMENTAL_UPDATE) &&
           program_ran_after(inquiry, 0);
}

/* Whether the value moved in a pass of its own, so that the fault does not lie in marking. If the
 * same collection has logged scans, those say more. A minor collection finds the slots of old
 * objects only through the barrier, whenever it moves their values. */
static bool was_missed_by_compaction(const struct inquiry *inquiry)
{
    const struct gct_loss_history *history = inquiry->history;
    return history->loss == GCT_LOST_BY_MOVE && history->was_compacted &&
           !(history->is_root ? inquiry->shows_root_scans : inquiry->shows_scans) &&
           !(inquiry->collection->id.is_known && has_old_holder(inquiry));
}

static struct verdict judge(const struct inquiry *inquiry)
{
    const struct gct_loss_history *history = inquiry->history;
    bool has_moved = history->loss == GCT_LOST_BY_MOVE;
    if (history->loss == GCT_LOST_ALIVE)
        return (struct verdict){GCT_FAULT_SWEPT_ALIVE, .first = MAX(history->value.survived_at,
                                                                    history->value.arrived_at)};
    if (history->loss == GCT_LOST_BY_REALLOCATION)
        return (struct verdict){.fault = GCT_FAULT_REALLOCATED};
    if (history->finding->is_weak)
        return judge_weak_reference(inquiry);
    if (history->finding->rule == GCT_FREED_ONCE && history->freed_at != 0)
        return (struct verdict){GCT_FAULT_FREED_TWICE, .first = history->freed_at};
    if (history->loss == GCT_LOST_BY_COUNT)
        return (struct verdict){.fault = GCT_FAULT_FREED_BY_COUNT};
    if (history->finding->event_kind == GCT_EV_use && !history->has_reference && !has_moved &&
        history->is_in_same_sweep)
        return (struct verdict){GCT_FAULT_FREED_BEFORE_REFERRER, history->freed_at,
                                history->walk_missed_at};
    if (was_promoted_unmarked(inquiry) && !history->walk_missed_at)
        return (struct verdict){GCT_FAULT_PROMOTED_UNMARKED, .first = history->value.survived_at};
    uint64_t scan = in_collection(inquiry, has_moved ? history->signs.scanned_at
                                                     : inquiry->seen->value_scanned_at);
    /* Without marks, the fault may just as well lie in the sweep. */
    if (scan && history->loss != GCT_LOST_BY_FREE && !(has_moved && history->stored_later_at))
        return (struct verdict){has_moved ? GCT_FAULT_SLOT_NOT_UPDATED : GCT_FAULT_VALUE_NOT_MARKED,
                                .first = scan};
    uint64_t queued_at = in_collection(inquiry, inquiry->seen->value_queued_at);
    if (queued_at && history->loss == GCT_LOST_UNMARKED)
        return (struct verdict){GCT_FAULT_QUEUED_UNMARKED, .first = queued_at};
    bool is_unreferenced = !history->has_reference || was_stored_later(inquiry);
    if (was_read_weakly(inquiry) && (!is_unreferenced || is_about_stored_value(history->finding)))
        return (struct verdict){GCT_FAULT_WEAK_READ_UNMARKED, .first = inquiry->seen->only_weak_at};
    if (is_unreferenced)
        return judge_unreferenced(inquiry);
    if (was_missed_by_compaction(inquiry))
        return (struct verdict){.fault = GCT_FAULT_MISSED_BY_COMPACTION};
    /* Nothing shows that the reference existed when the value died, and a store into a root is
     * seldom logged. */
    if (history->loss == GCT_LOST_UNMARKED && history->used_at && history->is_root &&
        !held_before(inquiry, history->used_at))
        return (struct verdict){GCT_FAULT_NOT_REVIVED, .first = history->used_at};
    return history->is_root ? judge_root(inquiry) : judge_holder(inquiry);
}

static bool is_about_reference(enum gct_fault fault)
{
    return fault != GCT_FAULT_SWEPT_ALIVE && fault != GCT_FAULT_FREED_BY_COUNT &&
           fault != GCT_FAULT_FREED_TWICE && fault != GCT_FAULT_REALLOCATED &&
           fault != GCT_FAULT_FREED_BEFORE_REFERRER && fault != GCT_FAULT_VALUE_NOT_MARKED &&
           fault != GCT_FAULT_UNROOTED && fault != GCT_FAULT_NOT_REVIVED &&
           fault != GCT_FAULT_STALE_REFERENCE && fault != GCT_FAULT_PROBABLY_UNROOTED &&
           fault != GCT_FAULT_UNROOTED_OR_MISSED && fault != GCT_FAULT_PROMOTED_UNMARKED &&
           fault != GCT_FAULT_QUEUED_UNMARKED && fault != GCT_FAULT_WEAK_READ_UNMARKED;
}

static struct gct_diagnosis diagnose(const struct gct_guarantees *guarantees,
                                     const struct gct_loss_history *history)
{
    const struct gct_finding *finding = history->finding;
    const struct gct_losing_collection *collection = &history->collection;
    const bool *promised = guarantees->promised;
    const struct inquiry inquiry = {
        &guarantees->design,
        history,
        collection,
        &collection->seen,
        guarantees->oldest_generation,
        .shows_root_scans = collection->id.is_known && promised[GCT_EV_scan_root],
        .shows_scans = collection->id.is_known &&
                       (promised[GCT_EV_scan_process_reference] || promised[GCT_EV_scan_begin]),
        .shows_stores = promised[GCT_EV_wbarrier] && history->value.id > history->gap_at &&
                        !(history->value.flags & GCT_OBJECT_DISCOVERED) && !history->copies_ranges,
    };
    struct gct_diagnosis diagnosis = {.has_reference = history->has_reference,
                                      .is_root = history->is_root};
    if (history->slot_vacated_at != 0)
        return (struct gct_diagnosis){GCT_FAULT_STALE_SLOT, .first = history->slot_vacated_at};
    if (history->loss == GCT_NOT_LOST) {
        if (finding->history.lookup == GCT_LOOK_BACK &&
            finding->history.arrived_at == GCT_NO_ENTRY && history->has_reference &&
            guarantees->starts_empty && history->gap_at == 0)
            diagnosis.fault = GCT_FAULT_NEVER_AN_OBJECT;
        return diagnosis;
    }
    struct verdict verdict = judge(&inquiry);
    /* Such a finding lists the other suspects itself. */
    if (is_about_stored_value(finding) && verdict.fault != GCT_FAULT_WEAK_READ_UNMARKED)
        return diagnosis;
    diagnosis.fault = verdict.fault;
    diagnosis.first = verdict.first;
    diagnosis.second = verdict.second;
    diagnosis.lost_at = history->lost_at;
    diagnosis.has_moved = history->loss == GCT_LOST_BY_MOVE;
    diagnosis.collection = collection->id;
    diagnosis.earlier = collection->seen.walked;
    diagnosis.was_found_dead = history->loss == GCT_LOST_UNMARKED;
    diagnosis.marks_beside_program = marks_beside_program(&inquiry);
    diagnosis.may_be_cleared_later = diagnosis.was_found_dead && has_marking_barrier(&inquiry) &&
                                     history->freed_at == 0 && history->walk_missed_at == 0;
    diagnosis.has_weak_slots = history->has_weak_slots;
    diagnosis.is_newer_than_holder =
        finding->holder_id < collection->previous_at && collection->previous_at < history->value.id;
    bool shows_later_stores = history->is_root ? guarantees->logs_overwrites : inquiry.shows_stores;
    diagnosis.may_be_stored_later = is_about_reference(verdict.fault) && !shows_later_stores &&
                                    history->program_ran_at > collection->traced_at &&
                                    !held_before(&inquiry, UINT64_MAX);
    return diagnosis;
}

/* Whether the finding's rule found the value in a root or a slot. */
static bool names_reference(const struct gct_finding *finding)
{
    return finding->rule == GCT_REACHABLE_ALIVE || finding->rule == GCT_SLOT_CURRENT ||
           finding->rule == GCT_ROOT_HOLDS;
}

static bool is_about_dangling_reference(const struct gct_guarantees *guarantees,
                                        const struct gct_finding *finding)
{
    enum gct_violation violation = finding->violation;
    if (names_reference(finding) || is_about_stored_value(finding))
        return true;
    /* A sweep that frees an object twice has followed no reference to it. */
    if (finding->rule != GCT_NO_DANGLING && finding->rule != GCT_KNOWN_OBJECT &&
        !(finding->rule == GCT_FREED_ONCE && guarantees->design.frees_without_tracing))
        return false;
    return violation == GCT_NO_OBJECT_THERE || violation == GCT_INTERIOR_ADDRESS ||
           violation == GCT_USED_AFTER_DEATH || violation == GCT_USED_AFTER_MOVE;
}

/* Only some events find the value in a place where it may have been all along. */
static struct gct_loss_history new_history(const struct gct_finding *finding)
{
    unsigned kind = finding->event_kind;
    bool is_reached = names_reference(finding);
    bool is_root = is_reached ? finding->holder == 0 : kind == GCT_EV_scan_root;
    bool has_holder =
        finding->holder_id != 0 && (is_reached || kind == GCT_EV_scan_process_reference);
    return (struct gct_loss_history){
        finding,
        .is_root = is_root,
        .has_reference = is_root || has_holder,
        .is_from_program = !is_reached && gct_is_by_program(kind),
    };
}

static void cite(struct gct_finding *finding, uint64_t entry)
{
    struct gct_evidence *evidence = &finding->evidence;
    for (size_t i = 0; i < evidence->count; i++)
        if (evidence->entries[i] == entry)
            return;
    if (entry != 0 && entry != finding->entry && evidence->count < G_N_ELEMENTS(evidence->entries))
        evidence->entries[evidence->count++] = entry;
}

static bool read_field_names(void *state, const struct gct_event *events, size_t count)
{
    const GPtrArray *findings = state;
    for (const struct gct_event *event = events; event < events + count; event++)
        for (guint i = 0; i < findings->len; i++) {
            struct gct_finding *finding = findings->pdata[i];
            const struct gct_field_name_fields *field = &event->as.field_name;
            char *name = finding->diagnosis.field_name;
            if (field->vtable == finding->holder_vtable &&
                field->offset == finding->holder_offset &&
                (event->entry < finding->entry || !*name))
                g_strlcpy(name, field->name.text, sizeof finding->diagnosis.field_name);
        }
    return true;
}

void gct_diagnose(const struct gct_context *context, const struct gct_guarantees *guarantees,
                  const GPtrArray *findings)
{
    static const enum gct_kind field_name = GCT_EV_field_name;
    /* A collector whose promises are only inferred may have steps that its trace does not show. */
    if (context->traits.collector)
        return;
    struct gct_loss_history histories[GCT_MAX_DIAGNOSES];
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; i < findings->len && chosen->len < GCT_MAX_DIAGNOSES; i++) {
        struct gct_finding *finding = findings->pdata[i];
        if (!finding->cause && is_about_dangling_reference(guarantees, finding)) {
            histories[chosen->len] = new_history(finding);
            g_ptr_array_add(chosen, finding);
        }
    }
    if (chosen->len == 0)
        return;
    gct_look_up_losses(context, guarantees, histories, chosen->len);
    for (guint i = 0; i < chosen->len; i++) {
        struct gct_finding *finding = chosen->pdata[i];
        finding->diagnosis = diagnose(guarantees, &histories[i]);
        if (finding->vtable == 0 && histories[i].loss != GCT_NOT_LOST)
            finding->vtable = histories[i].value.vtable;
        cite(finding, finding->diagnosis.first);
        cite(finding, finding->diagnosis.second);
        cite(finding, finding->diagnosis.lost_at);
    }
    if (gct_trace_has(context, field_name))
        gct_run_pass(context, (struct gct_consumer){.filter = gct_kind_filter(&field_name, 1),
                                                    .consume = read_field_names,
                                                    .state = chosen});
}
