/* Keeps each suspicion under its lost address and the id of its holder, which may still move. */
#include "analyze/replay/check/suspicions.h"

/* A sound collector may arouse suspicions for ever, so the set starts afresh at this size. */
#define MAX_SUSPICIONS 32768U

struct gct_suspicions {
    const struct gct_heap_model *model;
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
    return gct_hash_pair(key->holder_id, key->address);
}

static gboolean are_same_key(const void *left, const void *right)
{
    const struct key *a = left;
    const struct key *b = right;
    return a->address == b->address && a->holder_id == b->holder_id;
}

struct gct_suspicions *gct_suspicions_new(const struct gct_heap_model *model)
{
    struct gct_suspicions *suspicions = g_new0(struct gct_suspicions, 1);
    suspicions->model = model;
    suspicions->set = g_hash_table_new_full(hash_key, are_same_key, g_free, NULL);
    suspicions->by_address = g_hash_table_new(NULL, NULL);
    return suspicions;
}

void gct_suspicions_free(struct gct_suspicions *suspicions)
{
    g_hash_table_unref(suspicions->by_address);
    g_hash_table_unref(suspicions->set);
    g_free(suspicions);
}

void gct_suspicions_forget(struct gct_suspicions *suspicions)
{
    g_hash_table_remove_all(suspicions->by_address);
    g_hash_table_remove_all(suspicions->set);
    suspicions->saw_walk = false;
}

void gct_suspicions_add(struct gct_suspicions *suspicions, const struct gct_step *step,
                        const struct gct_finding *finding)
{
    if (g_hash_table_size(suspicions->set) == MAX_SUSPICIONS)
        gct_suspicions_forget(suspicions);
    const struct gct_object *holder = gct_map_at(&suspicions->model->objects, finding->holder);
    const struct suspicion suspicion = {
        {finding->address, holder->id}, step->event->entry, *finding};
    struct suspicion *kept = g_memdup2(&suspicion, sizeof suspicion);
    g_hash_table_add(suspicions->set, kept);
    g_hash_table_insert(suspicions->by_address, GCT_KEY(finding->address), kept);
}

/* Returns the last collection's suspicion about the object that the program is using, or NULL. */
static const struct suspicion *find_for_use(const struct gct_suspicions *suspicions,
                                            const struct gct_step *step,
                                            const struct gct_finding *damage)
{
    const struct gct_heap_model *model = suspicions->model;
    if (damage->rule != GCT_NO_DANGLING || step->role != GCT_EVENT_ROLE_USE ||
        step->event->kind == GCT_EV_scan_process_reference || suspicions->saw_walk ||
        model->guarantees->design.frees_without_tracing)
        return NULL;
    const struct suspicion *suspicion =
        g_hash_table_lookup(suspicions->by_address, GCT_KEY(damage->address));
    return suspicion && suspicion->entry >= model->collector.generations[0].decided_at ? suspicion
                                                                                       : NULL;
}

bool gct_suspicions_confirm(struct gct_suspicions *suspicions, const struct gct_step *step,
                            const struct gct_finding *damage, struct gct_finding *confirmed)
{
    GHashTable *set = suspicions->set;
    const struct gct_object_map *objects = &suspicions->model->objects;
    const struct gct_object *holder = damage->holder ? gct_map_at(objects, damage->holder)
                                                     : gct_map_around(objects, damage->slot);
    const struct suspicion *suspicion =
        holder ? g_hash_table_lookup(set, &(struct key){damage->address, holder->id}) : NULL;
    bool is_in_holder = suspicion && !gct_is_store(step->event->kind);
    if (!is_in_holder)
        suspicion = find_for_use(suspicions, step, damage);
    if (!suspicion)
        return false;
    *confirmed = suspicion->finding;
    confirmed->may_have_been_cleared = !is_in_holder;
    g_hash_table_remove(suspicions->by_address, GCT_KEY(damage->address));
    g_hash_table_remove(set, suspicion);
    return true;
}

/* A walk refutes the suspicions that neither it nor the sweep after it has confirmed. */
void gct_suspicions_note_phase(struct gct_suspicions *suspicions, const struct gct_event *event)
{
    if (event->kind == GCT_EV_walk_end)
        suspicions->saw_walk |= event->as.walk_end.complete != 0;
    else if (event->kind == GCT_EV_collection_begin && suspicions->saw_walk)
        gct_suspicions_forget(suspicions);
}
