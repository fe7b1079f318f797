/* The sentence for each kind of violation. A name in braces stands for a detail of the finding, and
 * {first} and {second} stand for the first two entries of its evidence. */
#include "report/check_explanation.h"

#include "report/replay.h"

#include <inttypes.h>

#define FREED "it was freed{with_range}, but "
#define STILL_LIVE " at {first}, and no collection has found it dead since"
#define STAGED "the word at {slot} was found pointing into it at {first}, but "
#define NOT_SCANNED ", but {decided_by} never scanned that {slot_or_object}{stale}"
#define LINK "weak link {slot} was set to it at {first}, but {collection} ended without "

static const char *const templates[GCT_VIOLATIONS] = {
    [GCT_NO_OBJECT_THERE] = "it was {action}, but no object is at this address",
    [GCT_INTERIOR_ADDRESS] = "it was {action}, but this address is inside the object at {other}, "
                             "which {arrival} at {first}",
    [GCT_WRONG_SIZE] = "it was {action} as {size} bytes, but it had {object_size} when it "
                       "{arrival} at {first}; its header may be corrupt{or_resized}",
    [GCT_USED_AFTER_DEATH] = "it was {action}, but it is dead: {decided_by} finished tracing at "
                             "{second} without reaching it",
    [GCT_USED_AFTER_MOVE] = "it was {action}, but it had moved away at {first}",
    [GCT_PINNED_AFTER_MOVE] = "it was pinned, but the same collection had moved it at {first}",
    [GCT_COPIED_TWICE] = "it was {action}, but it had already been copied at {first}, so "
                         "references to it now lead to two objects",

    [GCT_OVERWRITTEN] = "the {size} bytes at {start} were given to {newcomer}, but this object of "
                        "{object_size} bytes, which {arrival} at {first}, had not been freed",
    [GCT_ALLOCATED_IN_PAUSE] =
        "it was allocated although the world had stopped at {first}, so a thread is still running",
    [GCT_MOVED_OUTSIDE_PAUSE] =
        "it was copied to {destination} although the world had restarted at {first}",
    [GCT_MOVED_AFTER_PIN] =
        "it was pinned at {first}, and then copied to {destination} by the same collection",
    [GCT_MOVED_IMMOVABLE] = "it was copied to {destination}, but its allocation, size or space "
                            "made it immovable at {first}",

    [GCT_MARKED_OUTSIDE_COLLECTION] =
        "it was marked while no collection of its generation was under way",
    [GCT_MARKED_TWICE] = "it had already been marked at {first}, so that mark was lost or two "
                         "threads raced to set it",
    [GCT_SLOT_OUTSIDE_OBJECT] = "slot {slot} was scanned as part of it, but it has had only "
                                "{object_size} bytes since {first}",
    [GCT_STAGED_THEN_COPIED] = STAGED "it was copied to {destination} instead of being pinned",
    [GCT_STAGED_AFTER_MOVE] = STAGED "it had already moved",
    [GCT_STAGED_NOT_PINNED] = STAGED "it was never pinned",
    [GCT_REACHED_NOT_TRACED] = "it was reached through {slot_or_root} at {first}, but {collection} "
                               "never marked, pinned or copied it",
    [GCT_NEWBORN_NOT_TRACED] = "it was reached through {slot_or_root} at {first}, but {collection} "
                               "never marked, pinned or "
                               "copied it; it was born at {second}, during marking, so look at the "
                               "colour that new objects get",
    [GCT_NOT_MARKED_AGAIN] = "it was reached through {slot_or_root} at {first}, but {collection} "
                             "never marked, pinned or "
                             "copied it; either the reference was not followed, or the old mark "
                             "from {second} had not been cleared",
    [GCT_LEFT_ON_WORK_LIST] =
        "it was put on the work list at {first}, and was still there when tracing ended",
    [GCT_DEQUEUED_NOT_ENQUEUED] =
        "it was taken from the work list at {first}, but had never been put on it",
    [GCT_DEQUEUED_NOT_SCANNED] = "it was taken from the work list at {first} but never scanned, so "
                                 "its referents may be lost",

    [GCT_NOT_REMEMBERED] = "the collector's own check found it in unremembered old slot {slot} of "
                           "{holder}; look for a store without a write barrier",
    [GCT_STORE_NOT_SCANNED] = "it was stored into old {place} at {first}" NOT_SCANNED,
    [GCT_REMEMBERED_NOT_SCANNED] = "it was remembered in old {place} at {first}" NOT_SCANNED,
    [GCT_SURVIVOR_NOT_SCANNED] =
        "old {place} still holds it, since it stayed young after the scan at {first}" NOT_SCANNED
        "; the remembered set must keep such a reference from one collection to the next",
    [GCT_STORE_NOT_KEPT] = "it was stored into old {place} at {first}, and then survived a minor "
                           "collection by other means and stayed young" NOT_SCANNED
                           "; the barrier must promote such a value, or keep its holder remembered",
    [GCT_STORE_NOT_TRACED] =
        "it was stored into {place} at {first}, when marking had already reached that object, but "
        "{decided_by} neither marked it nor scanned the {slot_or_object} again; look at the write "
        "barrier, and at the list of objects to rescan",
    [GCT_HOLDER_LEFT_GRAY] = "it was stored into {place} at {first}, but {decided_by} marked that "
                             "object and never scanned it, either before or after the store; look "
                             "for an object that is lost from the work list",
    [GCT_OVERWRITTEN_NOT_MARKED] =
        "it was overwritten in {place} at {first}, during marking, but {collection} never marked "
        "it; look at the write barrier, and at the buffer of overwritten values",
    [GCT_STORED_NOT_MARKED] =
        "it was stored into {place} at {first}, so it was reachable during marking, but "
        "{collection} never marked it; the root or slot that held it when marking began was not "
        "scanned, or was overwritten without a write barrier, or a weak reference to it was read "
        "without one",
    [GCT_SLOT_NOT_UPDATED] = "it was scanned in slot {slot} at {first} and moved at {second}, but "
                             "{collection} ended without updating that slot",
    [GCT_MOVED_AFTER_MARK] =
        "it was marked in place at {first} and yet moved at {second}, while {collection} was still "
        "tracing, so slot {slot} kept the old address; look for a race between marking and "
        "copying, or else for a missing update of that slot",
    [GCT_LINK_NOT_UPDATED] = LINK "clearing or updating the link",
    [GCT_LINK_TO_DEAD_OBJECT] = LINK "clearing the link, although the object is dead",

    [GCT_REACHABLE_NOT_MARKED] = "the walk reached it through {reached_by} at {first}, but "
                                 "{collection} did not mark, pin or copy it",
    [GCT_REACHABLE_FREED] =
        "the walk reached it through {reached_by} at {first}, but it was freed at "
        "{second}, before any other collection began",
    [GCT_REACHABLE_REPLACED] =
        "it was stored into {reached_by} at {first}, and the walk finds its address still there, "
        "but another object has been at that address since {second}",

    [GCT_LINK_STALE] = "weak link {slot} was set to it at {first}, and was not cleared or updated "
                       "although {fate}",
    [GCT_SLOT_STALE] = "slot {slot} of {holder} has held it since {first}, but {fate}",
    [GCT_ROOT_STALE] = "root {slot} has held it since {first}, but {fate}",
    [GCT_HANDLE_STALE] = "strong handle {handle} has held it since {first}, but {fate}",
    [GCT_PINNING_HANDLE_STALE] = "pinning handle {handle} has held it since {first}, but {fate}; "
                                 "check that the collector pins the targets of such handles",

    [GCT_EPHEMERON_VALUE_LOST] =
        "it was the value of key {other} in ephemeron table {holder} at {first}, and {collection} "
        "kept the key but not the value; check that the pair is visited again once its key is "
        "reached",
    [GCT_QUEUED_WHEN_GONE] = "it was queued for its finalizer, but it is no longer at this address",
    [GCT_FINALIZED_WHEN_GONE] = "its finalizer began, but it is no longer at this address",
    [GCT_FREED_WHILE_QUEUED] =
        "it was queued for its finalizer at {first}, but was freed at {lost_at} before that had "
        "run; check that the collector treats the queue as a root",

    [GCT_FREED_AFTER_MARK] = FREED "it was marked" STILL_LIVE,
    [GCT_FREED_AFTER_PIN] = FREED "it was pinned" STILL_LIVE,
    [GCT_FREED_AFTER_MOVE] = FREED "it was moved there" STILL_LIVE,
    [GCT_FREED_AFTER_PROMOTION] = FREED "it was alive when it changed its generation" STILL_LIVE,
    [GCT_FREED_AFTER_RESURRECTION] = FREED "it was resurrected" STILL_LIVE,
    [GCT_FREED_BORN_BLACK] = FREED "it was born black during marking" STILL_LIVE
                                   "; look at the colour that the allocator gives to new objects",
    [GCT_FREED_IMMORTAL] = FREED "it has been immortal since {first}",
    [GCT_FREED_BEFORE_TRACING] = FREED
    "no collection of its generation has finished tracing since it arrived at {first}; look at the "
    "colour that new objects get, and at how the sweep tells them from garbage",
    [GCT_FREED_IN_PART] =
        "the {size} bytes freed at {start} cover only part of its {object_size} bytes",
    [GCT_NOT_SWEPT] = "{decided_by} left it unmarked at {second}, and it is still not freed now "
                      "that {collection} has finished marking",

    [GCT_OUTSIDE_ANY_BLOCK] =
        "the {size} bytes at {start} were given to an object, but lie in no allocated block",
    [GCT_BLOCK_NOT_ALLOCATED] = "the block of {size} bytes at {start} is not allocated",
    [GCT_BLOCK_OVER_BLOCK] =
        "this block was allocated over the one at {other}, which has been in use since {first}",
    [GCT_BLOCK_FREED_IN_USE] =
        "the block at {start} was freed with it still inside; it {arrival} at {first}",
    [GCT_BLOCK_STATE_DIFFERS] =
        "the block left state {logged_state}, but had been in state {known_state} since {first}",
};

/* What an event did with the object that it names. */
static const char *action_of(const struct gct_finding *finding)
{
    static const char *const actions[GCT_KIND_LIMIT] = {
        [GCT_EV_wbarrier] = "stored into {some_slot}",
        [GCT_EV_store] = "stored into {some_slot}",
        [GCT_EV_scan_process_reference] = "scanned in {some_slot}",
        [GCT_EV_scan_root] = "scanned in {some_root}",
        [GCT_EV_global_remset] = "remembered in slot {slot}",
        [GCT_EV_dislink_add] = "stored into weak link {slot}",
        [GCT_EV_dislink_update] = "stored into weak link {slot}",
        [GCT_EV_copy] = "copied to {destination}",
        [GCT_EV_pin] = "pinned",
        [GCT_EV_mark] = "marked",
        [GCT_EV_cement] = "cemented",
        [GCT_EV_cleanup] = "unloaded",
        [GCT_EV_use] = "used",
        [GCT_EV_free] = "freed",
        [GCT_EV_promote] = "promoted",
        [GCT_EV_immortal] = "made immortal",
        [GCT_EV_resurrect] = "resurrected",
    };
    if (finding->is_about_holder)
        return "written to by a store";
    return actions[finding->event_kind] ? actions[finding->event_kind] : "scanned";
}

/* A collector may leave out the slot or its holder. */
static const char *name_slot(const struct gct_finding *finding)
{
    if (finding->slot)
        return finding->holder ? "slot {slot} of {holder}" : "slot {slot}";
    return finding->holder ? "a slot of {holder}" : "a slot";
}

/* The reference through which a walk or a snapshot reached the object. */
static const char *name_of_reference(const struct gct_finding *finding)
{
    static const char *const names[2][2][2] = {
        {{"a root", "root {slot}"}, {"a slot of {holder}", "slot {slot} of {holder}"}},
        {{"a weak root", "weak root {slot}"},
         {"a weak slot of {holder}", "weak slot {slot} of {holder}"}},
    };
    return names[finding->is_weak][finding->holder != 0][finding->slot != 0];
}

static void fill(GString *text, const char *placeholder, const char *words)
{
    g_string_replace(text, placeholder, words, 0);
}

G_GNUC_PRINTF(3, 4)
static void fill_number(GString *text, const char *placeholder, const char *format, ...)
{
    char number[24];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(number, sizeof number, format, arguments);
    va_end(arguments);
    fill(text, placeholder, number);
}

/* Says where to look for the cause of a stale reference, if a diagnosis will not say so. */
static const char *advice_on_loss(const gct_check *check, const struct gct_finding *finding)
{
    if (finding->is_newer_than_snapshot && finding->violation != GCT_SLOT_STALE)
        return "; it was put there during marking, so the root or slot that held it when marking "
               "began may not have been scanned, or may have been overwritten or weakly read "
               "without a barrier";
    /* A handle never gets a diagnosis, and nor does a finding that is made at the free itself. */
    bool lacks_diagnosis =
        finding->violation == GCT_HANDLE_STALE || finding->lost_at == finding->entry;
    bool is_root = finding->violation == GCT_ROOT_STALE || finding->violation == GCT_HANDLE_STALE;
    if (finding->fate == GCT_TARGET_FREED && lacks_diagnosis &&
        (finding->violation == GCT_SLOT_STALE ||
         (is_root && check->guarantees.design.frees_without_tracing)))
        return "; look for a reference that was not counted, or was released twice";
    if (finding->violation == GCT_HANDLE_STALE)
        return "; check that the collector treats the handles as roots";
    return "";
}

/* An overlap that spares the start of an object shows that the allocator knew of the object, but
 * not of its full size. */
static void append_advice_on_size(GString *text, const gct_check *check,
                                  const struct gct_finding *finding)
{
    if (finding->violation == GCT_OVERWRITTEN && check->guarantees.design.is_declared &&
        finding->range.start > finding->address)
        g_string_append_printf(text,
                               "; its first %" PRIu64 " bytes were spared, so look for a size that "
                               "is computed too small or a sweep that frees an object's tail, or, "
                               "if it has shrunk, log that as a copy to its own address",
                               finding->range.start - finding->address);
}

/* Says how a reference went stale. */
static void fill_loss(GString *text, const struct gct_finding *finding)
{
    static const char *const fates[] = {
        [GCT_TARGET_DEAD] = "{decided_by} finished tracing at {lost_at} without reaching it",
        [GCT_TARGET_FREED] = "it was freed at {lost_at}",
        [GCT_TARGET_MOVED] = "it moved away at {lost_at}",
    };
    fill(text, "{fate}", fates[finding->fate]);
    fill_number(text, "{lost_at}", "%" PRIu64, finding->lost_at);
    fill_number(text, "{handle}", "0x%" PRIx64, finding->handle);
}

/* The phrases come first, because some of them have placeholders of their own. */
static void fill_details(GString *text, const gct_check *check, const struct gct_finding *finding)
{
    static const char *const arrivals[] = {[GCT_BY_ALLOCATION] = "was allocated",
                                           [GCT_BY_MOVE] = "moved there",
                                           [GCT_BY_DISCOVERY] = "was first seen"};
    g_autofree char *collection = gct_name_collection(&check->guarantees, finding->collection);
    g_autofree char *decided_by = gct_name_collection(&check->guarantees, finding->decided_by);
    if (finding->rule == GCT_REACHABLE_ALIVE)
        fill(text, "{action}", "reached through {reached_by}");
    fill(text, "{reached_by}", name_of_reference(finding));
    fill(text, "{action}", action_of(finding));
    fill(text, "{with_range}",
         finding->event_kind == GCT_EV_free ? "" : " with the {size} bytes at {start}");
    fill(text, "{or_resized}",
         check->guarantees.design.is_declared
             ? ", or it was resized without a copy to its own address that gives the new size"
             : "");
    fill(text, "{arrival}", arrivals[finding->arrival]);
    fill(text, "{newcomer}",
         finding->event_kind == GCT_EV_copy ? "a copy or a resized object" : "a new object");
    fill(text, "{slot_or_root}",
         finding->holder || finding->lacks_holder ? "{some_slot}" : "{some_root}");
    fill(text, "{some_slot}", name_slot(finding));
    fill(text, "{some_root}", finding->slot ? "root {slot}" : "a root");
    fill(text, "{place}", finding->slot ? "slot {slot} of {holder}" : "object {holder}");
    fill(text, "{slot_or_object}", finding->slot ? "slot" : "object");
    fill(text, "{stale}", finding->has_moved ? ", which still has its old address" : "");
    fill(text, "{collection}", collection);
    fill(text, "{decided_by}", decided_by);

    fill_number(text, "{first}", "%" PRIu64, finding->evidence.entries[0]);
    fill_number(text, "{second}", "%" PRIu64, finding->evidence.entries[1]);
    fill_number(text, "{slot}", "0x%" PRIx64, finding->slot);
    fill_number(text, "{holder}", "0x%" PRIx64, finding->holder);
    fill_number(text, "{destination}", "0x%" PRIx64, finding->destination);
    fill_number(text, "{other}", "0x%" PRIx64, finding->other_address);
    fill_number(text, "{start}", "0x%" PRIx64, finding->range.start);
    fill_number(text, "{size}", "%" PRIu64, finding->range.size);
    fill_number(text, "{object_size}", "%" PRIu64, finding->object_size);
    fill_number(text, "{logged_state}", "%" PRId64, finding->logged_state);
    fill_number(text, "{known_state}", "%" PRId64, finding->known_state);
}

static const char *verb_of_free(const struct gct_address_history *history)
{
    if (history->was_destroyed)
        return "freed with the whole heap";
    return history->was_unloaded ? "unloaded" : "freed";
}

static void append_later_history(GString *text, const struct gct_address_history *history)
{
    if (history->moved_at != GCT_NO_ENTRY)
        g_string_append_printf(text, "; it moved to 0x%" PRIx64 " at %" PRIu64, history->moved_to,
                               history->moved_at);
    else if (history->freed_at != GCT_NO_ENTRY)
        g_string_append_printf(text, "; it was %s at %" PRIu64, verb_of_free(history),
                               history->freed_at);
}

static void append_earlier_history(GString *text, const struct gct_address_history *history)
{
    if (history->moved_at != GCT_NO_ENTRY) {
        g_string_append_printf(text,
                               "; the last object there moved to 0x%" PRIx64 " at %" PRIu64
                               ", and this reference was not updated",
                               history->moved_to, history->moved_at);
    } else if (history->arrived_at == GCT_NO_ENTRY) {
        g_string_append(text, "; the trace shows no object that began there");
    } else if (history->freed_at != GCT_NO_ENTRY) {
        g_string_append_printf(
            text, "; the last object there arrived at %" PRIu64 " and was %s at %" PRIu64,
            history->arrived_at, verb_of_free(history), history->freed_at);
        if (history->freed_again_at != GCT_NO_ENTRY)
            g_string_append_printf(text, "; its memory was last freed at %" PRIu64,
                                   history->freed_again_at);
    }
}

char *gct_explain_finding(const gct_check *check, const struct gct_finding *finding)
{
    GString *text = g_string_new(templates[finding->violation]);
    g_string_append(text, advice_on_loss(check, finding));
    append_advice_on_size(text, check, finding);
    fill_loss(text, finding);
    fill_details(text, check, finding);
    if (finding->may_have_been_cleared)
        g_string_append(
            text, "; the object is still in use, so that is the fault, unless the program had "
                  "cleared the slot and kept the object in a variable that is not a root");
    if (finding->history.lookup == GCT_LOOK_AHEAD)
        append_later_history(text, &finding->history);
    else if (finding->history.lookup == GCT_LOOK_BACK)
        append_earlier_history(text, &finding->history);
    return g_string_free(text, FALSE);
}
