/* Judges each reference of a walk at once, because a bad one may crash the program as soon as the
 * walk follows it.
 *
 * A walk that precedes the sweep can reach a lost object before the trace shows that it is lost. So
 * the references of the last walk are kept until the next collection begins. Until then, none of
 * their objects may be left unmarked or be freed. */
#include "analyze/replay/check/walks/walk_rules.h"

#include "analyze/replay/check/steps/object_rules.h"

struct reference {
    uint64_t value;
    uint64_t holder;
    uint64_t slot;
    uint64_t entry;
    bool is_weak;
};

/* What the last walk implies for the objects that it reached. If it claims their survival, none of
 * them may be freed before the next collection begins. */
enum claim {
    CLAIMS_NOTHING,
    AWAITS_END_OF_TRACING, /* the walk came during a collection that had not ended its tracing */
    CLAIMS_SURVIVAL
};

struct walk {
    struct gct_findings *findings;
    enum claim claim;
    GArray *references; /* of the last walk, in order, unless it claims nothing */
    /* From a value to one more than its index in `references`. Most traces never need this, so it
     * is filled in on demand, and has the first `indexed` references. */
    GHashTable *index;
    guint indexed;
    uint64_t began_at;
    uint64_t ended_at;
    bool has_seen_collection;
    /* The thread of the last walk has certainly done nothing since but the collector's work. */
    bool is_collector_alone;
    uint64_t thread;
    /* The finding for an object of this walk that was freed, and the reference that reached it. */
    struct gct_finding *freed;
    const struct reference *freed_reference;
};

static void *create(struct gct_findings *findings)
{
    if (!findings->applies[GCT_REACHABLE_ALIVE] || !findings->model->guarantees->has_walks)
        return NULL;
    struct walk *walk = g_new(struct walk, 1);
    *walk = (struct walk){
        .findings = findings,
        .references = g_array_new(FALSE, FALSE, sizeof(struct reference)),
        .index = g_hash_table_new(NULL, NULL),
    };
    return walk;
}

static void destroy(void *state)
{
    struct walk *walk = state;
    g_hash_table_unref(walk->index);
    g_array_unref(walk->references);
    g_free(walk);
}

static void drop_claim(struct walk *walk)
{
    walk->claim = CLAIMS_NOTHING;
    walk->freed = NULL;
    g_array_set_size(walk->references, 0);
    if (walk->indexed > 0)
        g_hash_table_remove_all(walk->index);
    walk->indexed = 0;
}

static void forget(void *state)
{
    struct walk *walk = state;
    drop_claim(walk);
    walk->has_seen_collection = false;
}

static void begin_collection(void *state, const struct gct_step *step)
{
    (void)step;
    struct walk *walk = state;
    drop_claim(walk);
    walk->has_seen_collection = true;
}

static enum claim claim_of_new_walk(const struct walk *walk)
{
    const struct gct_collection_state *outer = &walk->findings->model->collector.outer;
    if (!walk->has_seen_collection)
        return CLAIMS_NOTHING;
    if (!outer->is_open || outer->has_finished_tracing)
        return CLAIMS_SURVIVAL;
    /* If the walk is for a nested collection, what it reaches may yet die in the outer one. */
    return outer->saw_begin && !outer->has_nested ? AWAITS_END_OF_TRACING : CLAIMS_NOTHING;
}

static void begin_walk(void *state, const struct gct_step *step)
{
    struct walk *walk = state;
    drop_claim(walk);
    walk->claim = claim_of_new_walk(walk);
    walk->began_at = step->event->entry;
    walk->thread = step->event->thread;
    /* A finalizer is program code that runs inside a step, so it must be known not to have run. */
    const struct gct_collector_state *collector = &walk->findings->model->collector;
    walk->is_collector_alone = collector->guarantees->promised[GCT_EV_finalizer_begin] &&
                               (collector->is_in_step || collector->world == GCT_WORLD_STOPPED);
}

static void note_program(void *state, const struct gct_step *step)
{
    (void)step;
    ((struct walk *)state)->is_collector_alone = false;
}

static void end_walk(void *state, const struct gct_step *step)
{
    struct walk *walk = state;
    walk->ended_at = step->event->entry;
}

bool gct_judge_reachable(struct gct_findings *findings, const struct gct_step *step,
                         uint64_t logged_at)
{
    if (step->violation == GCT_ADDRESS_IS_VALID) {
        findings->judged[GCT_REACHABLE_ALIVE] +=
            step->object && (step->object->generation != GCT_NO_GENERATION ||
                             !findings->model->guarantees->has_spaces);
        return true;
    }
    findings->judged[GCT_REACHABLE_ALIVE]++;
    struct gct_finding finding = gct_describe_invalid_address(findings->model, step);
    finding.rule = GCT_REACHABLE_ALIVE;
    finding.is_weak = step->event->as.walk_reference.weak != 0;
    if (logged_at != findings->step->event->entry)
        finding.evidence.entries[finding.evidence.count++] = logged_at;
    gct_add_finding(findings, finding);
    return false;
}

static void check_reference(void *state, const struct gct_step *step)
{
    struct walk *walk = state;
    const struct gct_event *event = step->event;
    bool is_weak = event->as.walk_reference.weak != 0;
    /* What a walk reaches through a bad object may be garbage, which is rightly freed. */
    if (!gct_judge_reachable(walk->findings, step, event->entry)) {
        drop_claim(walk);
    } else if (walk->claim != CLAIMS_NOTHING && step->object && !walk->freed) {
        struct reference reference = {step->extent.start, step->holder, step->slot, event->entry,
                                      is_weak};
        g_array_append_val(walk->references, reference);
    }
}

static const struct reference *reference_at(const struct walk *walk, guint index)
{
    return &g_array_index(walk->references, struct reference, index);
}

static struct gct_finding finding_about(enum gct_violation violation,
                                        const struct reference *reference,
                                        const struct gct_object *object)
{
    struct gct_finding finding =
        gct_finding_about(GCT_REACHABLE_ALIVE, violation, object, reference->entry);
    finding.slot = finding.involved[0] = reference->slot;
    finding.holder = finding.involved[1] = reference->holder;
    finding.is_weak = reference->is_weak;
    return finding;
}

/* Whether tracing was really over when the walk began, as it should have been. */
static bool followed_tracing(const struct walk *walk)
{
    const struct gct_heap_model *model = walk->findings->model;
    if (model->guarantees->logs_end_of_tracing)
        return walk->findings->step->event->entry == walk->ended_at + 1;
    for (guint i = 0; i < walk->references->len; i++) {
        const struct gct_object *object = gct_map_at(&model->objects, reference_at(walk, i)->value);
        if (object && object->survived_at > walk->began_at)
            return false;
    }
    return true;
}

static void end_tracing(void *state)
{
    struct walk *walk = state;
    if (walk->claim != AWAITS_END_OF_TRACING || !followed_tracing(walk)) {
        drop_claim(walk);
        return;
    }
    walk->claim = CLAIMS_SURVIVAL;
    const struct gct_heap_model *model = walk->findings->model;
    for (guint i = 0; gct_can_decide_liveness(model->guarantees) && i < walk->references->len;
         i++) {
        const struct reference *reference = reference_at(walk, i);
        const struct gct_object *object = gct_map_at(&model->objects, reference->value);
        if (object && object->arrived_at < reference->entry &&
            !(object->flags & GCT_OBJECT_UNCERTAIN) &&
            gct_decides_liveness(&model->collector, object->generation) &&
            gct_is_white(model, object))
            gct_add_finding(walk->findings,
                            finding_about(GCT_REACHABLE_NOT_MARKED, reference, object));
    }
}

/* Returns the first reference of the walk to this address, or NULL. A strong one is preferred. */
static const struct reference *find_reference(struct walk *walk, uint64_t address)
{
    for (; walk->indexed < walk->references->len; walk->indexed++) {
        const struct reference *reference = reference_at(walk, walk->indexed);
        if (!reference->is_weak || !g_hash_table_contains(walk->index, GCT_KEY(reference->value)))
            g_hash_table_insert(walk->index, GCT_KEY(reference->value),
                                GUINT_TO_POINTER(walk->indexed + 1));
    }
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(walk->index, GCT_KEY(address)));
    return number > 0 ? reference_at(walk, number - 1) : NULL;
}

/* Whether the program may have given up the object since the walk, and freed it by its count or on
 * request. */
static bool may_be_released(const struct walk *walk, const struct gct_step *step)
{
    return walk->findings->model->guarantees->design.frees_without_tracing &&
           !(walk->is_collector_alone && step->event->thread == walk->thread);
}

static bool forbids_frees(const struct walk *walk, const struct gct_step *step)
{
    const struct gct_heap_model *model = walk->findings->model;
    return (walk->claim == CLAIMS_SURVIVAL ||
            (walk->claim == AWAITS_END_OF_TRACING && !model->guarantees->logs_end_of_tracing)) &&
           !may_be_released(walk, step) && !model->collector.is_unloading;
}

/* A lost object takes its referents with it, and a sweep frees them in any order. The one that the
 * walk reached first shows the reference that the collector missed, so it becomes the subject of
 * the first cause. */
static void report_freed(struct walk *walk, const struct reference *reference,
                         const struct gct_object *object, const struct gct_step *step)
{
    struct gct_findings *findings = walk->findings;
    struct gct_finding finding = finding_about(GCT_REACHABLE_FREED, reference, object);
    finding.evidence = GCT_EVIDENCE(reference->entry, step->event->entry);
    if (walk->freed) {
        finding.involved[2] = walk->freed->address;
        bool is_nearer_the_roots = !reference->is_weak && (walk->freed_reference->is_weak ||
                                                           reference < walk->freed_reference);
        gct_add_finding(findings, finding);
        if (is_nearer_the_roots) {
            gct_findings_restate(findings, walk->freed, finding);
            walk->freed_reference = reference;
        }
        return;
    }
    gct_add_finding(findings, finding);
    struct gct_finding *added = findings->latest[GCT_REACHABLE_ALIVE];
    if (added && !added->cause && added->violation == GCT_REACHABLE_FREED &&
        added->entry == step->event->entry) {
        walk->freed = added;
        walk->freed_reference = reference;
    }
}

/* A dead object needs no look-up, because a reference to it has been reported already. */
static void check_freed(void *state, const struct gct_object *object, const struct gct_step *step)
{
    struct walk *walk = state;
    if (step->role != GCT_EVENT_ROLE_FREE || !forbids_frees(walk, step) ||
        object->flags & (GCT_OBJECT_MOVED | GCT_OBJECT_UNCERTAIN) ||
        gct_is_dead(walk->findings->model, object) || gct_is_doomed(walk->findings->model, object))
        return;
    const struct reference *reference = find_reference(walk, object->extent.start);
    if (reference && object->arrived_at < reference->entry)
        report_freed(walk, reference, object, step);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_walk_begin, begin_walk},
    {GCT_EV_walk_reference, check_reference},
    {GCT_EV_walk_end, end_walk},
    {GCT_EV_collection_begin, begin_collection},
    {GCT_EV_step_end, note_program},
    {GCT_EV_world_restarting, note_program},
    {GCT_EV_finalizer_begin, note_program},
    {GCT_EV_use, note_program},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_walk_rules = {create,
                                              destroy,
                                              handlers,
                                              end_tracing,
                                              check_freed,
                                              .forget = forget,
                                              .forgets_on_abort = true};
