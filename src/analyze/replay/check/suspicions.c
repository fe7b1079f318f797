/* Keeps each suspicion under its lost address and the id of its holder, which may still move. */
#include "analyze/replay/check/suspicions.h"

/* A sound collector may arouse suspicions for ever, so the set starts afresh at this size. */
#define MAX_SUSPICIONS 32768U

struct gct_suspicions {
    GHashTable *set;        /* of struct suspicion */
    GHashTable *by_address; /* from a lost address to the latest member of `set` about it */
    bool saw_walk;          /* a whole walk has ended since the last collection began */
};

struct key {
    uint64_t address;
    uint64_t holder_id;
};

struct suspicion {
    struct key key;
    uint64_t entry; /* the end of tracing at which it arose */
    struct gct_finding finding;
};

static guint hash_key(const void *data)
{
    const struct key *key = data;
    return (guint)((key->holder_id * 0x9e3779b97f4a7c15U + key->address) * 0xff51afd7ed558ccdU >>
                   32);
}

static gboolean are_same_key(const void *left, const void *right)
{
    const struct key *a = left;
    const struct key *b = right;
    return a->address == b->address && a->holder_id == b->holder_id;
}

static void *create(struct gct_findings *findings)
{
    findings->suspicions = g_new0(struct gct_suspicions, 1);
    findings->suspicions->set = g_hash_table_new_full(hash_key, are_same_key, g_free, NULL);
    findings->suspicions->by_address = g_hash_table_new(NULL, NULL);
    return findings->suspicions;
}

static void destroy(void *state)
{
    struct gct_suspicions *suspicions = state;
    g_hash_table_unref(suspicions->by_address);
    g_hash_table_unref(suspicions->set);
    g_free(suspicions);
}

static void forget(void *state)
{
    struct gct_suspicions *suspicions = state;
    g_hash_table_remove_all(suspicions->by_address);
    g_hash_table_remove_all(suspicions->set);
    suspicions->saw_walk = false;
}

void gct_add_suspicion(struct gct_findings *findings, const struct gct_finding *finding)
{
    if (g_hash_table_size(findings->suspicions->set) == MAX_SUSPICIONS)
        forget(findings->suspicions);
    const struct gct_object *holder = gct_map_at(&findings->model->objects, finding->holder);
    const struct suspicion suspicion = {
        {finding->address, holder->id}, findings->step->event->entry, *finding};
    struct suspicion *kept = g_memdup2(&suspicion, sizeof suspicion);
    g_hash_table_add(findings->suspicions->set, kept);
    g_hash_table_insert(findings->suspicions->by_address, GCT_KEY(finding->address), kept);
}

/* Returns the suspicion of the last collection about an object that the program is using, or NULL.
 */
static const struct suspicion *find_for_use(const struct gct_findings *findings,
                                            const struct gct_finding *damage)
{
    const struct gct_heap_model *model = findings->model;
    if (damage->rule != GCT_NO_DANGLING || findings->step->role != GCT_EVENT_ROLE_USE ||
        findings->step->event->kind == GCT_EV_scan_process_reference ||
        findings->suspicions->saw_walk || model->guarantees->design.frees_without_tracing)
        return NULL;
    const struct suspicion *suspicion =
        g_hash_table_lookup(findings->suspicions->by_address, GCT_KEY(damage->address));
    return suspicion && suspicion->entry >= model->collector.generations[0].decided_at ? suspicion
                                                                                       : NULL;
}

bool gct_confirm_suspicion(struct gct_findings *findings, const struct gct_finding *damage,
                           struct gct_finding *confirmed)
{
    GHashTable *set = findings->suspicions->set;
    const struct gct_object_map *objects = &findings->model->objects;
    const struct gct_object *holder = damage->holder ? gct_map_at(objects, damage->holder)
                                                     : gct_map_around(objects, damage->slot);
    const struct suspicion *suspicion =
        holder ? g_hash_table_lookup(set, &(struct key){damage->address, holder->id}) : NULL;
    bool is_in_holder = suspicion && findings->step->event->kind != GCT_EV_store &&
                        findings->step->event->kind != GCT_EV_wbarrier;
    if (!is_in_holder)
        suspicion = find_for_use(findings, damage);
    if (!suspicion)
        return false;
    *confirmed = suspicion->finding;
    confirmed->may_have_been_cleared = !is_in_holder;
    g_hash_table_remove(findings->suspicions->by_address, GCT_KEY(damage->address));
    g_hash_table_remove(set, suspicion);
    return true;
}

static void end_walk(void *state, const struct gct_step *step)
{
    struct gct_suspicions *suspicions = state;
    suspicions->saw_walk |= step->event->as.walk_end.complete != 0;
}

/* A walk refutes the suspicions that neither it nor the sweep after it has confirmed. */
static void begin_collection(void *state, const struct gct_step *step)
{
    (void)step;
    struct gct_suspicions *suspicions = state;
    if (suspicions->saw_walk)
        forget(suspicions);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_walk_end, end_walk},
    {GCT_EV_collection_begin, begin_collection},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_suspicion_rules = {create, destroy, handlers, .forget = forget};
