/* Keeps the list of an address's occupants, folds repeats as they arrive, and selects those to
 * list. */
#include "analyze/replay/life/occupants.h"

#define NEAREST_LISTED 10U
#define RAREST_LISTED 10U

/* What occupants must have in common to be folded. Its bytes are a hash key, so it must have no
 * padding. */
struct likeness {
    struct gct_address_range extent;
    uint64_t vtable;
    uint64_t type; /* a pointer to the name of the type, since a vtable can be reused */
    uint64_t departure;
    uint64_t is_later; /* the occupant arrived after the entry that was asked about */
};

gct_occupants gct_occupants_new(const gct_names *names, const struct gct_life_query *query)
{
    return (gct_occupants){
        .list = g_array_new(FALSE, FALSE, sizeof(struct gct_occupant)),
        .gaps = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .names = names,
        .query = query,
        .groups =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
    };
}

void gct_occupants_clear(gct_occupants *occupants)
{
    g_hash_table_unref(occupants->groups);
    g_array_unref(occupants->gaps);
    g_array_unref(occupants->list);
}

/* Counts the occupant as a repeat of an earlier one that is like it. Returns false if it has to
 * remain an item of its own. */
static bool fold(gct_occupants *occupants, guint index)
{
    const struct gct_occupant *occupant = gct_occupant_at(occupants, index);
    const struct gct_object *object = &occupant->object;
    uint64_t entry = occupants->query->entry;
    bool is_later = occupant->present_from > entry;
    bool may_be_chosen =
        !is_later && (occupant == gct_last_occupant(occupants) || occupant[1].present_from > entry);
    if (may_be_chosen || occupant->left_at == entry)
        return false;
    uint64_t vtable = gct_vtable_of_occupant(occupant);
    const char *type =
        gct_names_find(occupants->names, GCT_NAMES_TYPE, vtable, object->arrived_at).text;
    const struct likeness likeness = {object->extent, vtable, (uintptr_t)type, occupant->departure,
                                      is_later};
    g_autoptr(GBytes) key = g_bytes_new(&likeness, sizeof likeness);
    void *group = NULL;
    if (!g_hash_table_lookup_extended(occupants->groups, key, NULL, &group)) {
        g_hash_table_insert(occupants->groups, g_steal_pointer(&key), GUINT_TO_POINTER(index));
        return false;
    }
    struct gct_occupant *first = gct_occupant_at(occupants, GPOINTER_TO_UINT(group));
    first->repeats++;
    first->last_arrived_at = object->arrived_at;
    first->left_at = occupant->left_at;
    return true;
}

/* Folds the occupants that have not been considered yet, except for the last `spared` ones. */
static void fold_all_but(gct_occupants *occupants, guint spared)
{
    while (occupants->query->folds && occupants->considered + spared < occupants->list->len) {
        if (fold(occupants, occupants->considered))
            g_array_remove_index(occupants->list, occupants->considered);
        else
            occupants->considered++;
    }
}

void gct_occupants_add(gct_occupants *occupants, struct gct_occupant occupant)
{
    occupant.last_arrived_at = occupant.object.arrived_at;
    g_array_append_val(occupants->list, occupant);
    fold_all_but(occupants, 2);
}

void gct_occupants_end(gct_occupants *occupants)
{
    fold_all_but(occupants, 0);
}

const struct gct_occupant *gct_chosen_occupant(const gct_occupants *occupants)
{
    for (guint i = occupants->list->len; i-- > 0;)
        if (gct_occupant_at(occupants, i)->present_from <= occupants->query->entry)
            return gct_occupant_at(occupants, i);
    return NULL;
}

/* Lists one more occupant: the one with the fewest repeats. Among equals it prefers one that begins
 * at the address, since that is where a reference points, and then the earliest. */
static void list_rarest(const gct_occupants *occupants)
{
    guint best = 0;
    uint64_t best_rank = UINT64_MAX;
    for (guint i = 0; i < occupants->list->len; i++) {
        const struct gct_occupant *occupant = gct_occupant_at(occupants, i);
        uint64_t rank =
            2 * occupant->repeats + (occupant->object.extent.start != occupants->query->address);
        if (!occupant->is_listed && rank < best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    gct_occupant_at(occupants, best)->is_listed = true;
}

uint64_t gct_occupants_select(gct_occupants *occupants)
{
    const struct gct_occupant *chosen = gct_chosen_occupant(occupants);
    guint count = occupants->list->len;
    guint middle = chosen ? (guint)(chosen - gct_occupant_at(occupants, 0)) : 0;
    guint nearest = occupants->query->folds ? MIN(count, NEAREST_LISTED + 1) : count;
    guint first = MIN(middle - MIN(middle, nearest / 2), count - nearest);
    for (guint i = first; i < first + nearest; i++)
        gct_occupant_at(occupants, i)->is_listed = true;
    for (guint i = 0; i < MIN(count - nearest, RAREST_LISTED); i++)
        list_rarest(occupants);
    uint64_t unlisted = 0;
    for (guint i = 0; i < count; i++)
        if (!gct_occupant_at(occupants, i)->is_listed)
            unlisted += gct_occupant_at(occupants, i)->repeats + 1;
    return unlisted;
}
