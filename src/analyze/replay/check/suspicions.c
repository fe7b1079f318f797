/* Keeps each suspicion under its lost address and the id of its holder, which may still move. */
#include "analyze/replay/check/suspicions.h"

/* A sound collector may arouse suspicions for ever, so the set starts afresh at this size. */
#define MAX_SUSPICIONS 32768U

struct gct_suspicions {
    GHashTable *set; /* of struct suspicion */
    bool saw_walk;   /* a whole walk has ended since the last collection began */
};

struct key {
    uint64_t address;
    uint64_t holder_id;
};

struct suspicion {
    struct key key;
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
    return findings->suspicions;
}

static void destroy(void *state)
{
    struct gct_suspicions *suspicions = state;
    g_hash_table_unref(suspicions->set);
    g_free(suspicions);
}

static void forget(void *state)
{
    struct gct_suspicions *suspicions = state;
    g_hash_table_remove_all(suspicions->set);
    suspicions->saw_walk = false;
}

void gct_add_suspicion(struct gct_findings *findings, const struct gct_finding *finding)
{
    if (g_hash_table_size(findings->suspicions->set) == MAX_SUSPICIONS)
        forget(findings->suspicions);
    const struct gct_object *holder = gct_map_at(&findings->model->objects, finding->holder);
    const struct suspicion suspicion = {{finding->address, holder->id}, *finding};
    g_hash_table_add(findings->suspicions->set, g_memdup2(&suspicion, sizeof suspicion));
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
    if (!suspicion)
        return false;
    *confirmed = suspicion->finding;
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
