/* The list of the occupants of an address. An occupant is one stay of one object that contains the
 * address. One occupant is the chosen one, which is the object that the user asked about. The
 * manual calls the rest the "other objects".
 *
 * An address may be reused millions of times. A folded list therefore keeps a single item for all
 * the occupants that look alike and that lie on the same side of the chosen one. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_OCCUPANTS_H
#define GCT_ANALYZE_REPLAY_LIFE_OCCUPANTS_H

#include "analyze/replay/model/object_map.h"
#include "trace/names.h"

struct gct_life_query {
    uint64_t address;
    uint64_t entry; /* chooses the last occupant up to this entry; UINT64_MAX for the very last */
    bool folds;     /* merge repetitive rows and occupants, as the text output does */
};

/* How a stay ended. */
enum gct_departure {
    GCT_STAYED, /* the trace shows no end */
    GCT_MOVED_AWAY,
    GCT_WAS_FREED,
    GCT_WAS_UNLOADED,
    GCT_WAS_REPLACED,          /* another object took its memory, and no free was logged */
    GCT_MISSING_FROM_SNAPSHOT, /* see non_moving.h */
    GCT_LOST_IN_GAP
};

struct gct_occupant {
    struct gct_object object; /* as it was when it arrived */
    /* A language may know an object's type only once the program has initialised it. This is that
     * type as the last snapshot gave it, or 0 if it is the one with which the object arrived. */
    uint64_t later_vtable;
    bool has_moved_in;
    bool was_resized; /* its departure is a move to the same address, with a new size */
    bool is_listed;   /* set by gct_occupants_select */
    enum gct_departure departure;
    uint64_t came_from; /* its previous address, if it has moved in */
    /* The entry from which it was there. This is before `object.arrived_at` if the object must have
     * been there before any event named it. */
    uint64_t present_from;
    uint64_t left_at; /* if there are repeats, when the last of them left */
    uint64_t moved_to;
    uint64_t repeats;         /* how many later occupants are folded into this one */
    uint64_t last_arrived_at; /* when the last of those arrived, or else this one */
};

static inline uint64_t gct_vtable_of_occupant(const struct gct_occupant *occupant)
{
    return occupant->later_vtable ? occupant->later_vtable : occupant->object.vtable;
}

typedef struct {
    GArray *list; /* of struct gct_occupant, in order of arrival */
    GArray *gaps; /* of uint64_t: the entries before which events are missing */
    const gct_names *names;
    const struct gct_life_query *query;
    GHashTable *groups; /* from what occupants look like to the index of the first such one */
    guint considered;   /* this many occupants at the front have been considered for folding */
} gct_occupants;

/* The query must outlive the list. */
gct_occupants gct_occupants_new(const gct_names *names, const struct gct_life_query *query);
void gct_occupants_clear(gct_occupants *occupants);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_occupants, gct_occupants_clear)

/* The last two occupants are not folded yet, so the caller may still change them, and may remove
 * the last one. */
void gct_occupants_add(gct_occupants *occupants, struct gct_occupant occupant);

/* Ends the list, and folds its last two occupants too. */
void gct_occupants_end(gct_occupants *occupants);

static inline struct gct_occupant *gct_occupant_at(const gct_occupants *occupants, guint index)
{
    return &g_array_index(occupants->list, struct gct_occupant, index);
}

/* Returns NULL if the list is empty. */
static inline struct gct_occupant *gct_last_occupant(const gct_occupants *occupants)
{
    return occupants->list->len > 0 ? gct_occupant_at(occupants, occupants->list->len - 1) : NULL;
}

/* Returns the occupant that the query asks about, or NULL. */
const struct gct_occupant *gct_chosen_occupant(const gct_occupants *occupants);

/* Sets `is_listed` for the occupants that the user should see, and returns how many objects are
 * left out. Only a folded list leaves any out.
 *
 * Someone who asks about a dangling pointer wants the object that was freed too early. That is
 * seldom the latest occupant: it is an unusual one, followed by many that are alike. So this
 * selects both the occupants nearest to the chosen one and the rarest. */
uint64_t gct_occupants_select(gct_occupants *occupants);

#endif
