/* Joins the parts in three rounds, from the surest links to the least sure; see forest.h. */
#include "analyze/lifetimes/forest.h"

#include "base/arrays.h"
#include "base/disjoint_sets.h"

#include <string.h>

/* A type can name a leak if two of its recent samples have survived, or one that stands for so many
 * objects. A single object is more likely to be the holder of the whole leak. */
#define MIN_NAMING_OBJECTS 16
/* These bound the size of a companion and of a container, against that of the leak. */
#define COMPANION_SHARE 0.25
#define MAX_CONTAINER_FACTOR 4

struct member {
    const struct gct_part *part;
    const char *possible_owner; /* see gct_find_owner */
    const char *owner;          /* the same, or NULL if a holder is likelier */
    uint32_t holder;            /* or GCT_NONE */
    bool is_own;                /* its type is one of the program's */
    bool can_name;
};

struct forest {
    const gct_kinship *kinship;
    struct member *members;
    uint32_t count;
    uint32_t *sets; /* the trees; the leader of each is its first member */
};

static unsigned kinship(const struct forest *forest, uint32_t holder, uint32_t held)
{
    const struct member *members = forest->members;
    const struct member *above = &members[holder];
    const struct member *below = &members[held];
    if (holder == held || !gct_are_of_an_age(above->part, below->part))
        return 0;
    unsigned score = gct_kinship_of(forest->kinship, above->part, below->part);
    if (below->owner == above->part->type)
        return MAX(score, 1);
    bool has_other_owner = above->is_own && !below->is_own && below->owner &&
                           !gct_is_made_by_class(below->part, above->part->type);
    return has_other_owner ? 0 : score;
}

static bool are_alike(const struct forest *forest, uint32_t a, uint32_t b)
{
    const struct gct_part *one = forest->members[a].part;
    const struct gct_part *other = forest->members[b].part;
    return one->type == other->type && gct_are_alike(forest->kinship, one, other);
}

static void choose_holder(const struct forest *forest, uint32_t held)
{
    struct member *member = &forest->members[held];
    unsigned best = 0;
    for (uint32_t other = 0; other < forest->count; other++) {
        unsigned score = are_alike(forest, other, held) ? 0 : kinship(forest, other, held);
        member->holder = score > best ? other : member->holder;
        best = MAX(best, score);
    }
    /* One of the library's objects is a likelier holder than a type that was only allocated nearby.
     */
    if (member->holder != GCT_NONE && !forest->members[member->holder].is_own && member->owner &&
        !gct_is_made_by_class(member->part, member->owner))
        member->owner = NULL;
}

static void join_to_holders(const struct forest *forest)
{
    const struct member *members = forest->members;
    for (uint32_t i = 0; i < forest->count; i++)
        choose_holder(forest, i);
    for (uint32_t i = 0; i < forest->count; i++) {
        if (members[i].holder != GCT_NONE)
            gct_unite_sets(forest->sets, i, members[i].holder);
        for (uint32_t k = 0; k < i; k++)
            if ((are_alike(forest, i, k) ||
                 (members[i].is_own && members[k].is_own &&
                  gct_are_siblings(forest->kinship, members[i].part, members[k].part)) ||
                 (members[i].owner && members[i].owner == members[k].owner)) &&
                gct_are_of_an_age(members[i].part, members[k].part))
                gct_unite_sets(forest->sets, i, k);
    }
}

/* Parts that refer to each other choose each other as their holders, which splits a structure of
 * the library into pieces. This joins each piece to its likeliest holder from outside, unless one
 * of the program's own types or a growing buffer makes it a leak in its own right. */
static void join_pieces(const struct forest *forest)
{
    for (uint32_t leader = forest->count; leader-- > 0;) {
        bool is_piece = gct_find_set(forest->sets, leader) == leader;
        uint32_t holder = GCT_NONE;
        unsigned best = 0;
        for (uint32_t held = leader; is_piece && held < forest->count; held++) {
            if (gct_find_set(forest->sets, held) != leader)
                continue;
            const struct member *member = &forest->members[held];
            is_piece = !member->can_name && !member->part->survival.is_buffer;
            for (uint32_t other = 0; other < forest->count; other++) {
                unsigned score =
                    gct_find_set(forest->sets, other) == leader ? 0 : kinship(forest, other, held);
                holder = score > best ? other : holder;
                best = MAX(best, score);
            }
        }
        if (is_piece && holder != GCT_NONE)
            gct_unite_sets(forest->sets, leader, holder);
    }
}

/* Whether a part is likely to be a small companion of a leak, such as its keys in a dictionary. */
static bool is_companion(const struct gct_part *part, const struct gct_part *named,
                         double growth_of_part, double growth_of_named)
{
    return part->site && part->site == named->site && !part->survival.is_buffer &&
           gct_are_of_an_age(part, named) && growth_of_part < COMPANION_SHARE * growth_of_named;
}

static bool has_own_name(const struct member *member)
{
    return member->can_name || member->owner;
}

/* Whether two parts of one site go with the same owner, whose objects may be so small that none of
 * their samples has piled up. A buffer goes with the type that its own name mentions, as
 * Entry<Int32,Order>[] does with Order. */
static bool share_owner(const struct member *a, const struct member *b)
{
    return b->owner && a->part->site == b->part->site &&
           (a->part->survival.is_buffer ? strstr(a->part->type, b->owner) != NULL
                                        : a->possible_owner == b->owner);
}

/* A part has only one holder so far. This adds the other containers of the program's own types, and
 * their companions. */
static void join_containers(const struct forest *forest)
{
    g_autofree bool *is_named = GCT_NEW_ARRAY0(bool, forest->count);
    g_autofree double *growth = GCT_NEW_ARRAY0(double, forest->count);
    for (uint32_t i = 0; i < forest->count; i++) {
        is_named[gct_find_set(forest->sets, i)] |= has_own_name(&forest->members[i]);
        growth[gct_find_set(forest->sets, i)] += forest->members[i].part->survival.growth;
    }
    for (uint32_t container = 0; container < forest->count; container++) {
        uint32_t set = gct_find_set(forest->sets, container);
        uint32_t held = GCT_NONE;
        unsigned best = 0;
        for (uint32_t other = 0; !is_named[set] && other < forest->count; other++) {
            if (!has_own_name(&forest->members[other]) ||
                growth[set] > MAX_CONTAINER_FACTOR * growth[gct_find_set(forest->sets, other)])
                continue;
            unsigned score =
                2 * kinship(forest, container, other) +
                gct_holds_through_nodes(forest->kinship, forest->members[container].part,
                                        forest->members[other].part) +
                share_owner(&forest->members[container], &forest->members[other]) +
                is_companion(forest->members[container].part, forest->members[other].part,
                             growth[set], growth[gct_find_set(forest->sets, other)]);
            held = score > best ? other : held;
            best = MAX(best, score);
        }
        if (held != GCT_NONE) {
            gct_unite_sets(forest->sets, container, held);
            is_named[gct_find_set(forest->sets, held)] = true;
        }
    }
}

static bool is_below(const struct forest *forest, uint32_t member, uint32_t ancestor)
{
    for (uint32_t steps = 0; steps < forest->count && member != GCT_NONE; steps++) {
        member = forest->members[member].holder;
        if (member == ancestor)
            return true;
    }
    return false;
}

/* Returns the first member that can name the tree and has no such member above it, or else the
 * leader, which has grown most. */
static uint32_t find_name(const struct forest *forest, uint32_t leader)
{
    uint32_t named = GCT_NONE;
    for (uint32_t i = leader; i < forest->count; i++)
        if (forest->members[i].can_name && gct_find_set(forest->sets, i) == leader &&
            (named == GCT_NONE || (is_below(forest, named, i) && !is_below(forest, i, named))))
            named = i;
    return named != GCT_NONE ? named : leader;
}

static struct member member_of(const gct_lifetimes *lifetimes, const gct_kinship *kinship,
                               const struct gct_part *part)
{
    bool is_own = gct_is_own_type(lifetimes->context, part->type);
    unsigned enough = part->survival.live.count >= MIN_NAMING_OBJECTS ? 1 : 2;
    const char *owner = part->survival.is_buffer ? NULL : gct_find_owner(kinship, part);
    return (struct member){.part = part,
                           .is_own = is_own,
                           .can_name = is_own && part->survival.recent_samples >= enough,
                           .possible_owner = owner,
                           .owner = owner,
                           .holder = GCT_NONE};
}

void gct_join_parts(const gct_lifetimes *lifetimes, const gct_kinship *kinship,
                    const struct gct_part *const *parts, uint32_t count,
                    struct gct_tree_place *places)
{
    struct member members[GCT_MAX_JOINED];
    g_autofree uint32_t *sets = gct_disjoint_sets_new(count);
    const struct forest forest = {kinship, members, count, sets};
    for (uint32_t i = 0; i < count; i++)
        members[i] = member_of(lifetimes, kinship, parts[i]);
    join_to_holders(&forest);
    join_pieces(&forest);
    join_containers(&forest);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t leader = gct_find_set(sets, i);
        /* What a growing buffer holds directly has no owner in between. */
        uint32_t holder = members[i].holder;
        bool is_in_buffer = holder != GCT_NONE && parts[holder]->survival.is_buffer;
        places[i] =
            (struct gct_tree_place){leader == i ? find_name(&forest, i) : places[leader].named,
                                    is_in_buffer ? NULL : members[i].owner};
    }
}
