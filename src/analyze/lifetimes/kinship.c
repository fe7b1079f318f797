/* Compares the types, the stacks and the ages of two parts; see kinship.h. */
#include "analyze/lifetimes/kinship.h"

#include "trace/sites.h"

#include <math.h>

#define FARTHEST (2 * GCT_NEAR_FRAMES)
/* A function that allocates for this many others is a helper, such as xmalloc. */
#define MIN_HELPER_CALLERS 3U
#define MAX_HELPER_DEPTH 4U
/* Where types are not known to refer to each other, a function may hold what is allocated up to so
 * many calls below it. */
#define MAX_CALL_DEPTH 2U
/* A function through which this share of all allocation passes is a main loop. */
#define MAIN_LOOP_SHARE 0.9
/* The mean positions of the births may differ by this much, beyond what sampling explains. */
#define AGE_TOLERANCE 0.08
#define MIN_SAMPLES_APART 5
#define MAX_OBJECTS_PER_OWNER 32

/* What the stacks of all samples say about one function. */
struct function {
    double bytes;          /* that were allocated in it or below it */
    uint32_t last_origin;  /* plus 1; so that recursion counts once */
    unsigned caller_count; /* up to MIN_HELPER_CALLERS, where it is near the inner end of a stack */
    const char *callers[MIN_HELPER_CALLERS];
};

struct gct_kinship {
    const gct_lifetimes *lifetimes;
    gct_keyed_array functions; /* of struct function, by the address of the name */
    double allocated;
    struct gct_near_frames *frames; /* by origin */
    gct_keyed_array objects;        /* by the address of a type's name: how many were allocated */
};

static void add_caller(struct function *function, const char *caller)
{
    for (unsigned i = 0; i < function->caller_count; i++)
        if (function->callers[i] == caller)
            return;
    if (caller && function->caller_count < MIN_HELPER_CALLERS)
        function->callers[function->caller_count++] = caller;
}

gct_kinship *gct_kinship_new(const gct_lifetimes *lifetimes)
{
    gct_kinship *kinship = g_new(gct_kinship, 1);
    *kinship = (gct_kinship){.lifetimes = lifetimes,
                             .functions = gct_keyed_array_new(sizeof(struct function)),
                             .frames = g_new(struct gct_near_frames, lifetimes->origins->len + 1),
                             .objects = gct_keyed_array_new(sizeof(double))};
    for (uint32_t index = 0; index < lifetimes->origins->len; index++) {
        const struct gct_sample_origin *origin = gct_origin_at(lifetimes, index);
        kinship->allocated += origin->allocated.bytes;
        *(double *)gct_keyed_item(&kinship->objects, (uintptr_t)origin->type) +=
            origin->allocated.count;
        struct gct_near_frames near = kinship->frames[index] =
            gct_near_frames_of(lifetimes, origin->stack);
        for (unsigned i = 0; near.functions[i]; i++) {
            struct function *function =
                gct_keyed_item(&kinship->functions, (uintptr_t)near.functions[i]);
            function->bytes += function->last_origin == index + 1 ? 0 : origin->allocated.bytes;
            function->last_origin = index + 1;
            if (i < MAX_HELPER_DEPTH)
                add_caller(function, near.functions[i + 1]);
        }
    }
    return kinship;
}

void gct_kinship_free(gct_kinship *kinship)
{
    gct_keyed_array_clear(&kinship->functions);
    gct_keyed_array_clear(&kinship->objects);
    g_free(kinship->frames);
    g_free(kinship);
}

static const struct function *function_named(const gct_kinship *kinship, const char *name)
{
    return gct_keyed_find(&kinship->functions, (uintptr_t)name);
}

static bool is_main_loop(const gct_kinship *kinship, const char *name)
{
    return function_named(kinship, name)->bytes >= MAIN_LOOP_SHARE * kinship->allocated;
}

/* Returns how many of the innermost frames belong to helpers. */
static unsigned count_helpers(const gct_kinship *kinship, const struct gct_near_frames *near)
{
    unsigned count = 0;
    for (unsigned i = 0; i < MAX_HELPER_DEPTH && near->functions[i]; i++) {
        unsigned callers = function_named(kinship, near->functions[i])->caller_count;
        if (callers >= MIN_HELPER_CALLERS)
            count = i + 1;
        else if (count > 0 || callers > 1)
            break;
    }
    return count;
}

static bool is_own_code(const gct_kinship *kinship, const char *site)
{
    return site && gct_names_rank(kinship->lifetimes->context->names, site) == GCT_SITE_OWN;
}

/* Where two stacks meet: the innermost function that they share. */
struct meeting {
    const char *function; /* NULL if there is none */
    unsigned depths[2];   /* how many frames each stack has below it, apart from those skipped */
};

/* All threads begin in the same functions of the library, so those count only if no frame of the
 * program's own lies below them in the first stack. */
static struct meeting find_meeting(const gct_kinship *kinship, const char *const *first,
                                   const char *const *second)
{
    struct meeting meeting = {NULL, {GCT_NEAR_FRAMES, GCT_NEAR_FRAMES}};
    bool is_above_own_code = false;
    for (unsigned i = 0; first[i]; i++) {
        bool is_own = is_own_code(kinship, first[i]);
        is_above_own_code |= is_own;
        for (unsigned k = 0; (is_own || !is_above_own_code) && second[k]; k++)
            if (first[i] == second[k] && i + k < meeting.depths[0] + meeting.depths[1])
                meeting = (struct meeting){first[i], {i, k}};
    }
    return meeting;
}

static unsigned closeness(struct meeting meeting)
{
    return FARTHEST + 1 - meeting.depths[0] - meeting.depths[1];
}

/* Whether the stacks meet in a function that has more to do with them than the main loop has. */
static bool is_near(const gct_kinship *kinship, struct meeting meeting)
{
    return meeting.function && (MIN(meeting.depths[0], meeting.depths[1]) == 0 ||
                                !is_main_loop(kinship, meeting.function));
}

/* A function holds what it has others allocate for it. So do two that it calls in turn, unless it
 * is the main loop, which calls everything. */
static unsigned judge_by_stacks(const gct_kinship *kinship, const struct gct_part *holder,
                                const struct gct_part *held)
{
    struct meeting meeting =
        find_meeting(kinship, holder->near.functions + count_helpers(kinship, &holder->near),
                     held->near.functions + count_helpers(kinship, &held->near));
    return is_near(kinship, meeting) && meeting.depths[0] <= MIN(meeting.depths[1], 1) &&
                   meeting.depths[1] <= MAX_CALL_DEPTH
               ? closeness(meeting)
               : 0;
}

static unsigned judge_by_types(const gct_kinship *kinship, const struct gct_part *holder,
                               const struct gct_part *held)
{
    const gct_lifetimes *lifetimes = kinship->lifetimes;
    if (!gct_type_refers_to(lifetimes, holder->vtable, held->vtable))
        return 0;
    bool holder_is_own = gct_is_own_type(lifetimes->context, holder->type);
    bool held_is_own = gct_is_own_type(lifetimes->context, held->type);
    struct meeting meeting =
        held_is_own ? find_meeting(kinship, held->near.functions, holder->near.functions)
                    : find_meeting(kinship, holder->near.functions, held->near.functions);
    if (gct_is_made_by_class(held, holder->type) &&
        (holder_is_own || (holder->site == held->site && !held->survival.is_buffer)))
        return FARTHEST + 1 + closeness(meeting);
    /* Many objects do not each hold the same buffer, so that reference was to another array. */
    if (held->survival.is_buffer)
        return 0;
    /* The library's objects that two functions of the program have asked for are rarely related. */
    bool are_apart = !holder_is_own && !holder->survival.is_buffer && holder->site != held->site &&
                     is_own_code(kinship, holder->site) && is_own_code(kinship, held->site);
    if ((holder_is_own == held_is_own && !are_apart) || is_near(kinship, meeting) ||
        (held_is_own && gct_referrers_of(lifetimes, held->vtable).count == 1))
        return closeness(meeting);
    /* Strings and delegates are everywhere. So a part that the library made in some other place
     * belongs with one of the program's types only if both have enough samples to show their ages.
     */
    bool are_known =
        MIN(holder->survival.sample_count, held->survival.sample_count) >= MIN_SAMPLES_APART;
    return (held_is_own && holder->survival.is_buffer) ||
                   (are_known && (held_is_own || !are_apart) &&
                    (meeting.function || gct_referrers_of(lifetimes, held->vtable).count == 1))
               ? closeness(meeting)
               : 0;
}

unsigned gct_kinship_of(const gct_kinship *kinship, const struct gct_part *holder,
                        const struct gct_part *held)
{
    /* A hash table allocates its two arrays in one call, and neither refers to the other. */
    if (holder->stack != 0 && holder->stack == held->stack && holder->type != held->type &&
        (holder->survival.is_buffer || held->survival.is_buffer))
        return 2 * FARTHEST + 3;
    return gct_knows_type_references(kinship->lifetimes) ? judge_by_types(kinship, holder, held)
                                                         : judge_by_stacks(kinship, holder, held);
}

bool gct_are_of_an_age(const struct gct_part *a, const struct gct_part *b)
{
    const struct gct_survival *one = &a->survival;
    const struct gct_survival *other = &b->survival;
    if (!one->rests_on_ages || !other->rests_on_ages || one->has_turnover != other->has_turnover)
        return true;
    /* Evenly spread positions have a variance of a twelfth. */
    double error = sqrt((1 / MAX(one->sample_count, 1) + 1 / MAX(other->sample_count, 1)) / 12);
    return fabs(one->mean_birth - other->mean_birth) <= AGE_TOLERANCE + 2.5 * error;
}

bool gct_are_alike(const gct_kinship *kinship, const struct gct_part *a, const struct gct_part *b)
{
    const gct_lifetimes *lifetimes = kinship->lifetimes;
    if (!gct_types_are_sites(lifetimes->context->names) &&
        gct_is_own_type(lifetimes->context, a->type))
        return true;
    if (a->site != b->site || a->survival.is_buffer != b->survival.is_buffer)
        return false;
    /* A helper serves different purposes, which their sizes may tell apart. */
    double sizes[] = {a->survival.live.bytes / a->survival.live.count,
                      b->survival.live.bytes / b->survival.live.count};
    return a->call_path == b->call_path &&
           MAX(sizes[0], sizes[1]) <=
               MIN(sizes[0], sizes[1]) * (count_helpers(kinship, &a->near) ? 1.25 : 2);
}

bool gct_holds_through_nodes(const gct_kinship *kinship, const struct gct_part *buffer,
                             const struct gct_part *held)
{
    return buffer->survival.is_buffer && !held->survival.is_buffer && buffer->site == held->site &&
           gct_type_leads_to(kinship->lifetimes, buffer->vtable, held->vtable);
}

bool gct_are_siblings(const gct_kinship *kinship, const struct gct_part *a,
                      const struct gct_part *b)
{
    struct gct_referrers one = gct_referrers_of(kinship->lifetimes, a->vtable);
    struct gct_referrers other = gct_referrers_of(kinship->lifetimes, b->vtable);
    return a->site == b->site && one.count == 1 && other.count == 1 && one.last == other.last;
}

static double least_owners(const struct gct_part *part)
{
    return MAX(part->survival.live.count / MAX_OBJECTS_PER_OWNER, GCT_MIN_POINTS + 2);
}

/* Returns the class of the part's outermost constructor, which is that of the whole object, if the
 * trace knows that class and it may have enough objects. Otherwise it returns NULL. */
static const char *find_constructed_type(const gct_kinship *kinship, const struct gct_part *part)
{
    const gct_lifetimes *lifetimes = kinship->lifetimes;
    const char *found = NULL;
    for (unsigned i = 0; part->near.functions[i]; i++) {
        const char *function = part->near.functions[i];
        if (!gct_is_constructor(function) || !is_own_code(kinship, function))
            continue;
        const char *type = gct_class_of_method(lifetimes->context->names, function);
        if (!type || type == part->type || !gct_is_own_type(lifetimes->context, type))
            continue;
        /* A constructor that does the program's work has only one object. */
        const double *objects = gct_keyed_find(&kinship->objects, (uintptr_t)type);
        if (objects ? *objects >= least_owners(part) : part->near.functions[0] == function)
            found = type;
    }
    return found;
}

/* Returns 0 if the origin's objects are unlikely to own those of the part. */
static unsigned rate_owner(const gct_kinship *kinship, uint32_t origin, const struct gct_part *part)
{
    const gct_lifetimes *lifetimes = kinship->lifetimes;
    const struct gct_sample_origin *owner = gct_origin_at(lifetimes, origin);
    if (!gct_type_refers_to(lifetimes, owner->vtable, part->vtable) ||
        !gct_is_own_type(lifetimes->context, owner->type) ||
        *(const double *)gct_keyed_find(&kinship->objects, (uintptr_t)owner->type) <
            least_owners(part))
        return 0;
    struct meeting meeting =
        find_meeting(kinship, kinship->frames[origin].functions, part->near.functions);
    if (gct_is_made_by_class(part, owner->type))
        return FARTHEST + 1 + closeness(meeting);
    return meeting.depths[0] <= 1 && is_near(kinship, meeting) &&
                   (meeting.depths[1] == 0 || !is_main_loop(kinship, meeting.function))
               ? closeness(meeting)
               : 0;
}

const char *gct_find_owner(const gct_kinship *kinship, const struct gct_part *part)
{
    const gct_lifetimes *lifetimes = kinship->lifetimes;
    const char *owner = find_constructed_type(kinship, part);
    if (owner || gct_is_own_type(lifetimes->context, part->type))
        return owner;
    unsigned best = 0;
    for (uint32_t i = 0; i < lifetimes->origins->len; i++) {
        unsigned score = rate_owner(kinship, i, part);
        owner = score > best ? gct_origin_at(lifetimes, i)->type : owner;
        best = MAX(best, score);
    }
    return owner;
}
