/* The keyword and the sentence for each fault. A name in braces stands for a detail of the
 * diagnosis. As in the rest of an explanation, "it" is the object that was lost. */
#include "report/check_diagnosis.h"

#include "base/word_list.h"
#include "report/replay.h"

#include <inttypes.h>

#define OLD_HOLDER \
    "{holder} is old and this object was young, and {collection} did not {follow} {field}"
#define HIDDEN                                                                               \
    "during the marking of {collection} the program took it from a slot that had yet to be " \
    "scanned and put it into {reference}"

static const struct wording {
    const char *keyword;
    const char *sentence;
    bool is_open; /* the trace would have to log more to show the fault */
} wordings[GCT_FAULTS] = {
    [GCT_FAULT_ROOT_NOT_SCANNED] =
        {"skipped-root", .sentence = "a root was skipped: {collection} never scanned {reference}"},
    [GCT_FAULT_ROOT_MISSED_AT_END] =
        {"skipped-root",
         .sentence =
             "a root was skipped: {collection} never scanned {reference} while it held this "
             "object; the program ran after the scan of the roots at {first}, so the root "
             "may be missing only from those that are scanned again before marking ends"},
    [GCT_FAULT_ROOT_NOT_RESCANNED] =
        {"root-not-rescanned",
         .sentence = "a root was not scanned again: the program ran after {collection} had scanned "
                     "its roots at {first}, and {reference} was not scanned before marking ended"},
    [GCT_FAULT_HOLDER_NOT_SCANNED] =
        {"unscanned-holder",
         .sentence = "the holder was never scanned: {collection} kept {holder} alive at {first}, "
                     "but did not scan {field} or any other of its slots{or_ephemeron}"},
    [GCT_FAULT_EARLY_MARK_DROPPED] =
        {"unscanned-holder",
         .sentence = "the holder was never scanned: {holder} was marked at {first}, between two "
                     "collections, and {collection} did not scan it, so look for a work list that "
                     "was dropped while the marks were kept"},
    [GCT_FAULT_IMMORTAL_NOT_SCANNED] =
        {"unscanned-holder",
         .sentence = "the holder was never scanned: {holder} lives without being marked, so "
                     "{collection} had to scan {field} as a root, and did not"},
    [GCT_FAULT_FIELD_NOT_TRACED] = {"untraced-field",
                                    .sentence =
                                        "a field was not traced: {collection} scanned {holder} at "
                                        "{first}, but not {field}{or_ephemeron}"},
    [GCT_FAULT_VALUE_NOT_MARKED] =
        {"scanned-not-marked",
         .sentence = "a scanned reference was not followed: {collection} scanned a reference to it "
                     "at {first}, but did not mark or copy it"},
    [GCT_FAULT_SLOT_NOT_UPDATED] =
        {"slot-not-updated",
         .sentence = "a slot was not updated: {collection} scanned {reference} at {first} and "
                     "moved this object at {lost}, but left the old address in the slot"},
    [GCT_FAULT_MISSED_BY_COMPACTION] =
        {"slot-not-updated",
         .sentence = "a compaction did not update a reference: this object moved at {lost}, after "
                     "tracing had ended, and {reference} kept the old address, so look at the pass "
                     "that updates references"},
    [GCT_FAULT_QUEUED_UNMARKED] =
        {"not-revived",
         .sentence = "it was not kept for its finalizer: {collection} queued it at {first}, and "
                     "then had to mark it and all that it refers to"},
    [GCT_FAULT_WRITTEN_AFTER_SCAN] =
        {"written-after-scan",
         .sentence = "a slot was written after its scan: {collection} scanned {reference} at "
                     "{first} with another value, and then put this object there without tracing "
                     "it, so look for the root or list from which the collector took it{earlier}"},
    [GCT_FAULT_EARLIER_ROOT_NOT_SCANNED] =
        {"skipped-root",
         .sentence = "a root was skipped: {collection} never scanned root {earlier_slot}, which "
                     "held it at {first}, and the collector then put it into {reference}"},
    [GCT_FAULT_WEAK_NOT_PROCESSED] = {"stale-weak-reference",
                                      .sentence =
                                          "a weak reference was not {cleared}: {reference} was "
                                          "left unchanged after this object {was_lost}{or_later}"},
    [GCT_FAULT_OLD_WEAK_NOT_PROCESSED] =
        {"stale-weak-reference",
         .sentence = "a weak reference in an old object was not {cleared}: {holder} is old, and "
                     "{collection} left {field} unchanged after this object {was_lost}; look for a "
                     "remembered set that lacks the holders of weak references"},

    [GCT_FAULT_STALE_SLOT] = {"stale-remembered-slot",
                              .sentence =
                                  "a stale slot was scanned: the object in which the slot lay had "
                                  "moved, died or been freed at {first}, so look for an entry of "
                                  "the remembered set that was not dropped or updated"},
    [GCT_FAULT_STALE_REFERENCE] =
        {"stale-reference",
         .sentence = "the collector followed a stale reference: the walk at {first} did not reach "
                     "it, so look for a stale entry of the remembered set, or for an address that "
                     "the program kept unrooted and stored afterwards"},

    [GCT_FAULT_OLD_STORE_NOT_LOGGED] =
        {"missing-barrier", .sentence = "a write barrier call is missing: " OLD_HOLDER
                                        "; no store of it into that slot was logged, so look for "
                                        "the code that writes the slot without the barrier"},
    [GCT_FAULT_OLD_STORE_FORGOTTEN] =
        {"lost-remembered-slot", .sentence =
                                     "a remembered slot was lost: " OLD_HOLDER
                                     ", although the store was logged at {first}, so the barrier "
                                     "ignored the store or the remembered set dropped it"},
    [GCT_FAULT_OLD_SLOT_DROPPED] =
        {"lost-remembered-slot",
         .sentence = "a remembered slot was lost: " OLD_HOLDER
                     "; an earlier collection scanned the slot at {first} and left this object "
                     "young, so the slot had to stay in the remembered set"},
    [GCT_FAULT_PROMOTED_SLOT_DROPPED] =
        {"lost-remembered-slot",
         .sentence = "a slot was not remembered at promotion: " OLD_HOLDER
                     "; the slot already held it at {first}, and the "
                     "holder became old while this object stayed young{or_untraced}"},

    [GCT_FAULT_MARKING_STORE_NOT_LOGGED] =
        {"missing-barrier",
         .sentence = "a write barrier call is missing: {collection} scanned {holder} at {first}, "
                     "and this object was put into {field} afterwards{unlogged}; nothing marked it "
                     "or scanned the holder again"},
    [GCT_FAULT_MARKING_STORE_IGNORED] =
        {"ignored-store",
         .sentence = "the barrier ignored a store: {holder} had been black since {first} when this "
                     "object was stored into {field} at {second}, but {collection} neither marked "
                     "it nor scanned the holder again"},
    [GCT_FAULT_BLACK_BIRTH_NOT_SCANNED] =
        {"missing-barrier",
         .sentence =
             "a write barrier call is missing: {holder} was born at {first}, during the marking of "
             "{collection}, and was never scanned, and this object was put into {field}{unlogged}; "
             "if the first stores into an object have no barrier, look at the colour that new "
             "objects get"},
    [GCT_FAULT_OVERWRITE_NOT_LOGGED] =
        {"missing-barrier", .sentence =
                                "a snapshot barrier call is missing: " HIDDEN
                                ", and no store was logged that has it as its old value; or else a "
                                "weak reference to it was read without a barrier, or the "
                                "collection skipped the slot or root that held it before{earlier}"},
    [GCT_FAULT_OVERWRITE_IGNORED] =
        {"ignored-store", .sentence =
                              "the snapshot barrier ignored a store: " HIDDEN
                              ", but it was not marked when the store at {first} overwrote it"},
    [GCT_FAULT_WEAK_READ_UNMARKED] =
        {"not-revived",
         .sentence = "a weak reference was read without a barrier: the walk at {first} reached it "
                     "only weakly, so the program or the queue of finalizers got it from a weak "
                     "reference, and such a read must mark it while {collection} is marking"},
    [GCT_FAULT_HOLDER_NOT_RESCANNED] =
        {"holder-not-rescanned",
         .sentence =
             "the holder was not scanned again: {collection} did not scan {holder} once this "
             "object was in {field}; no store into an object of that type is logged, so if such "
             "objects have no barrier, as stacks do not, every minor collection and every end of "
             "marking must scan them again; otherwise a write barrier call is missing"},
    [GCT_FAULT_BORN_UNMARKED] =
        {"born-unmarked",
         .sentence = "a new object was not marked: it was born at {first}, during the marking of "
                     "{collection}, and a snapshot barrier does not protect such an object"},
    [GCT_FAULT_PROMOTED_UNMARKED] =
        {"born-unmarked",
         .sentence =
             "a promoted object was not marked: it became old at {first}, during the marking "
             "of {collection}, whose sweep then freed it; a snapshot barrier does not protect "
             "such an object, so look at the colour that promotion gives it"},

    [GCT_FAULT_SWEPT_ALIVE] =
        {"swept-live-object",
         .sentence =
             "a live object was swept: no collection had found it dead between {first} and {lost}"},
    [GCT_FAULT_FREED_BY_COUNT] =
        {"freed-by-count",
         .sentence =
             "it was freed by its reference count or on request at {lost} while {referrer} still "
             "referred to it, so look for a reference that was not counted or was released "
             "twice{or_weak}{or_swept}"},
    [GCT_FAULT_FREED_TWICE] =
        {"freed-by-count",
         .sentence =
             "it was freed twice, so look for two code paths that each free it, of which the first "
             "ran at {first}, or for a reference that was not counted or was released twice"},

    [GCT_FAULT_REALLOCATED] =
        {"stale-after-reallocation",
         .sentence =
             "it was reallocated at {lost}, and {referrer} kept its old address{or_predecessor}"},
    [GCT_FAULT_FREED_BEFORE_REFERRER] =
        {"freed-too-early",
         .sentence =
             "garbage was freed too early: the collector freed it at {first} and used it before "
             "the program ran again, so look for a finalizer or a release of other garbage that "
             "still refers to it; its memory must be kept until those have "
             "run{or_released}{or_missed}"},

    [GCT_FAULT_UNROOTED] =
        {"unrooted",
         .sentence =
             "the program got hold of it after it {was_lost}, since the walk at {first} did not "
             "reach it: it was not rooted, but kept in a local variable or the "
             "like{or_revived}{or_uncounted}"},
    [GCT_FAULT_NOT_REVIVED] =
        {"not-revived",
         .sentence =
             "the program used it at {first}, after {collection} had found it dead, so it was "
             "taken from a weak table, such as that of interned strings, without being revived, or "
             "else the collection missed the reference through which the program got it"},
    [GCT_FAULT_PROBABLY_UNROOTED] =
        {"unrooted",
         .sentence = "it was probably not rooted: no root or slot that {collection} scanned held "
                     "it, so the program kept its address in a local variable or the like, and "
                     "used that after it {was_lost}{or_revived}; or it read the address from a "
                     "reference that the collection had missed",
         .is_open = true},
    [GCT_FAULT_UNROOTED_OR_MISSED] =
        {"missed-reference",
         .sentence = "{collection} missed a reference to it, which the program went on to use; "
                     "that may have been a skipped root, an untraced field, a slot written without "
                     "the barrier or an unrooted local variable{or_revived}{or_uncounted}{earlier}",
         .is_open = true},

    [GCT_FAULT_ROOT_MISSED] = {"missed-root",
                               .sentence =
                                   "a root was missed: {collection} did not {follow} {reference}, "
                                   "so look for a skipped root{or_changed}{or_sweep}",
                               .is_open = true},
    [GCT_FAULT_ROOT_MISCOUNTED] =
        {"miscounted-root",
         .sentence =
             "{collection} took it for garbage although {reference} held it. If cycles are found "
             "by subtracting references from counts, its count was too low, so look for a "
             "traversal that visits a field twice or visits a weak or borrowed reference, or for a "
             "reference that was not counted; otherwise look for a skipped root{or_sweep}"},
    [GCT_FAULT_FIELD_MISSED] =
        {"missed-field",
         .sentence = "a field was missed: {collection} did not {follow} {reference}, so look for "
                     "an untraced field or a holder that was never "
                     "scanned{or_barrier}{or_sweep}{or_ephemeron}",
         .is_open = true},
    [GCT_FAULT_OLD_SLOT_MISSED] = {"missed-old-slot",
                                   .sentence = "an old slot was missed: " OLD_HOLDER
                                               ", so look for a missing write barrier call or a "
                                               "lost remembered slot{or_sweep}{or_untraced}",
                                   .is_open = true},
    [GCT_FAULT_FIELD_MISSED_IN_MARKING] =
        {"missed-during-marking",
         .sentence = "a field was missed: {collection} did not {follow} {reference}, and the "
                     "program ran during its marking, so look for a missing write barrier call or "
                     "an untraced field{or_sweep}{or_ephemeron}",
         .is_open = true},
    [GCT_FAULT_HIDDEN_FROM_SNAPSHOT] =
        {"missed-during-marking",
         .sentence =
             "it was hidden from the marker: " HIDDEN
             ", so look for a missing snapshot barrier call, a weak reference that is read without "
             "a barrier, or a slot or root that held it before and was skipped{earlier}",
         .is_open = true},
    [GCT_FAULT_FIELD_OR_BARRIER] =
        {"missed-during-marking",
         .sentence = "a field was missed: {collection} scanned {holder} at {first}, but not "
                     "{field}, so the field is not traced, or this object was put there afterwards "
                     "without a write barrier call{or_ephemeron}",
         .is_open = true},

    [GCT_FAULT_NEVER_AN_OBJECT] =
        {"not-an-object",
         .sentence = "{reference} holds something that was never an object: look for a corrupt or "
                     "uninitialised slot, a tagged or interior address, a missing alloc, or a "
                     "static object without immortal"},
};

const char *gct_diagnosis_keyword(const struct gct_finding *finding)
{
    return wordings[finding->diagnosis.fault].keyword;
}

static void fill(GString *text, const char *placeholder, const char *words)
{
    g_string_replace(text, placeholder, words, 0);
}

static void fill_and_free(GString *text, const char *placeholder, char *words)
{
    fill(text, placeholder, words);
    g_free(words);
}

static char *name_field(const struct gct_finding *finding)
{
    if (finding->holder_offset == GCT_NO_OFFSET)
        return finding->slot ? g_strdup_printf("the slot at 0x%" PRIx64, finding->slot)
                             : g_strdup("the slot");
    /* The name may have been cut in the middle of a character. */
    g_autofree char *name = g_utf8_make_valid(finding->diagnosis.field_name, -1);
    return g_strdup_printf("the field %s%sat offset %" PRIu64, name, *name ? " " : "",
                           finding->holder_offset);
}

/* Says which calls would let the diagnosis choose between the faults that it has named. */
static void append_advice(GString *text, const struct gct_guarantees *guarantees,
                          const struct gct_diagnosis *diagnosis)
{
    const bool *promised = guarantees->promised;
    enum gct_fault fault = diagnosis->fault;
    bool involves_barrier =
        fault == GCT_FAULT_OLD_SLOT_MISSED || fault == GCT_FAULT_FIELD_MISSED_IN_MARKING ||
        fault == GCT_FAULT_FIELD_OR_BARRIER || fault == GCT_FAULT_HIDDEN_FROM_SNAPSHOT;
    if (fault == GCT_FAULT_PROBABLY_UNROOTED || fault == GCT_FAULT_UNROOTED_OR_MISSED) {
        g_string_append(
            text,
            "; to see which, call gct_walk_heap in each collection, before the program runs again");
        return;
    }
    const char *calls[5] = {NULL};
    size_t count = 0;
    if (!diagnosis->collection.is_known)
        calls[count++] = "collection_begin";
    if (!promised[GCT_EV_mark])
        calls[count++] = "mark";
    if (diagnosis->is_root ? !promised[GCT_EV_scan_root] : !promised[GCT_EV_scan_process_reference])
        calls[count++] = diagnosis->is_root ? "scan_root" : "scan_process_reference";
    if (involves_barrier && !promised[GCT_EV_wbarrier])
        calls[count++] = "store";
    if (count == 0)
        return;
    g_autofree char *list = gct_list_words(calls, "and");
    g_string_append_printf(text, "; to narrow this down, log and promise %s", list);
}

/* A trace without collections may come from a collector that has yet to declare its barriers. */
static const char *barrier_to_suspect(const struct gct_guarantees *guarantees,
                                      const struct gct_diagnosis *diagnosis)
{
    if (diagnosis->collection.is_known || guarantees->design.barriers != GCT_BARRIER_NONE)
        return "";
    return diagnosis->is_newer_than_holder
               ? ", or, since this object is new and the holder has survived a collection, for a "
                 "missing write barrier call"
               : ", or for a missing call of a write barrier if there is one";
}

/* Returns the further ways to lose the object of a root, if the program runs during marking. */
static const char *root_changes_to_suspect(const struct gct_guarantees *guarantees,
                                           const struct gct_diagnosis *diagnosis)
{
    if (!diagnosis->collection.is_known && guarantees->design.barriers == GCT_BARRIER_NONE)
        return ", or, if the program runs during marking, for a root that is not scanned again or "
               "a missing snapshot barrier call";
    if (!diagnosis->marks_beside_program)
        return "";
    if (guarantees->design.barriers & GCT_BARRIER_SNAPSHOT)
        return ", or, since the root may have been loaded during marking, for a missing snapshot "
               "barrier call on the slot that it came from, or a weak reference that is read "
               "without a barrier";
    return ", or one that is not scanned again at the end of marking";
}

/* Without marks, the free of a sweep looks like one by count or on request. */
static const char *sweep_to_suspect(const struct gct_guarantees *guarantees)
{
    if (gct_can_decide_liveness(guarantees) ||
        !(guarantees->has_walks || guarantees->logs_collections))
        return "";
    return "; or, if a sweep freed it, for a skipped root or an untraced field, which a trace with "
           "collections and marks would show";
}

static const char *name_earlier_reference(const struct gct_walked_reference *earlier)
{
    if (earlier->entry == 0)
        return "";
    if (earlier->holder != 0)
        return "; the walk before had reached it through {earlier_holder} at {earlier_at}";
    return "; the walk before had reached it through a root at {earlier_at}";
}

/* The phrases come first, because they have placeholders of their own. The names from the trace
 * come last, so that braces in them are left alone. */
static void fill_details(GString *text, const struct gct_context *context, const gct_check *check,
                         const struct gct_finding *finding)
{
    const struct gct_diagnosis *diagnosis = &finding->diagnosis;
    const bool *promised = check->guarantees.promised;
    bool has_moved = diagnosis->has_moved;
    bool counts = check->guarantees.design.frees_without_tracing;
    fill(text, "{earlier}", name_earlier_reference(&diagnosis->earlier));
    fill_and_free(text, "{earlier_at}", g_strdup_printf("%" PRIu64, diagnosis->earlier.entry));
    fill_and_free(text, "{earlier_slot}", g_strdup_printf("0x%" PRIx64, diagnosis->earlier.slot));
    fill_and_free(text, "{earlier_holder}",
                  g_strdup_printf("0x%" PRIx64, diagnosis->earlier.holder));
    fill(text, "{referrer}", diagnosis->has_reference ? "{reference}" : "the program");
    fill(text, "{reference}", diagnosis->is_root ? "this root" : "{field} of {holder}");
    fill(text, "{follow}", has_moved ? "update" : "follow");
    fill(text, "{cleared}", has_moved ? "updated" : "cleared");
    fill(text, "{was_lost}", has_moved ? "had moved at {lost}" : "had died at {lost}");
    fill(text, "{or_revived}",
         diagnosis->was_found_dead ? ", or a weak table, such as that of interned strings, handed "
                                     "it out without reviving it"
                                   : "");
    fill(text, "{or_uncounted}",
         counts && !has_moved
             ? "; or else look for a reference that was not counted or was released twice{or_weak}"
             : "");
    fill(text, "{or_released}", counts ? ", and its count must include their references" : "");
    fill(text, "{or_missed}",
         diagnosis->second
             ? ""
             : "; or else it was no garbage, and the collection missed a reference to it");
    fill(
        text, "{or_predecessor}",
        counts
            ? "; or else the reference was not counted, and meant an earlier object at this address"
            : "");
    fill(text, "{or_weak}",
         diagnosis->has_reference ? "" : ", or for a weak reference that was not cleared");
    fill(text, "{or_later}",
         diagnosis->may_be_cleared_later
             ? "; if a later step clears it, and the program cannot read it until then, leave it "
               "out of the walk"
             : "");
    fill(text, "{or_ephemeron}",
         diagnosis->has_weak_slots && !has_moved
             ? "; the holder also has weak slots, so if this is the value of an ephemeron, check "
               "that the pair is visited again once its key is reached"
             : "");
    fill(text, "{or_swept}", sweep_to_suspect(&check->guarantees));
    fill(text, "{or_changed}", root_changes_to_suspect(&check->guarantees, diagnosis));
    fill(text, "{or_barrier}", barrier_to_suspect(&check->guarantees, diagnosis));
    fill(text, "{or_untraced}",
         promised[GCT_EV_scan_process_reference] ? "" : "; an untraced field would look the same");
    const char *or_sweep =
        promised[GCT_EV_mark] ? "" : ", or else for a sweep that frees a live object";
    fill(text, "{or_sweep}",
         has_moved ? ", or else for a slot that is scanned and not updated" : or_sweep);
    fill(text, "{unlogged}",
         promised[GCT_EV_wbarrier]
             ? " by a store that was not logged"
             : " without the barrier, or by a store that the barrier ignored");
    fill_and_free(text, "{collection}",
                  diagnosis->collection.is_known
                      ? gct_name_collection(&check->guarantees, diagnosis->collection)
                      : g_strdup("the collector"));
    fill_and_free(text, "{first}", g_strdup_printf("%" PRIu64, diagnosis->first));
    fill_and_free(text, "{second}", g_strdup_printf("%" PRIu64, diagnosis->second));
    fill_and_free(text, "{lost}", g_strdup_printf("%" PRIu64, diagnosis->lost_at));
    const char *type =
        gct_names_find(context->names, GCT_NAMES_TYPE, finding->holder_vtable, finding->entry).text;
    fill_and_free(text, "{holder}",
                  type ? g_strdup_printf("the holding %s", type) : g_strdup("the holder"));
    fill_and_free(text, "{field}", name_field(finding));
}

char *gct_explain_diagnosis(const struct gct_context *context, const gct_check *check,
                            const struct gct_finding *finding)
{
    const struct wording *wording = &wordings[finding->diagnosis.fault];
    if (!wording->sentence)
        return NULL;
    GString *sentence = g_string_new(wording->sentence);
    if (finding->diagnosis.may_be_stored_later)
        g_string_append(sentence, ", unless the program had kept this object in an unrooted "
                                  "variable and stored it there only after {lost}");
    if (wording->is_open)
        append_advice(sentence, &check->guarantees, &finding->diagnosis);
    fill_details(sentence, context, check, finding);
    return g_string_free(sentence, FALSE);
}
