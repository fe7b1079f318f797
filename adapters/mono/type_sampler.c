/* The rare path of the sampler by type; see type_sampler.h. It takes no lock. */
#include "type_sampler.h"

#include "base/random.h"
#include "clock.h"

#include <gctrail/record.h>
#include <gctrail/site_rank.h>

#include <math.h>
#include <mono/metadata/class.h>
#include <mono/metadata/image.h>

/* A candidate takes one part in this many off the rate of its type. One that is rejected takes
 * more, because a program with many types would otherwise spend more on candidates than on picks.
 */
#define PICKED_DECAY 16U
#define REJECTED_DECAY 6U

#define MEAN_DISTANCE (4.0 * UINT32_MAX)

/* Once the free picks of a budget are used up, each further debt of this many picks halves the
 * share of candidates that is picked. */
#define PICKS_PER_HALVING 16
#define MAX_HALVINGS 20

/* A pick adds to a debt, which the passing of time pays off. */
struct budget {
    int64_t free_picks;
    int64_t ns_per_pick;
    _Atomic int64_t debt_ends_ns;
};

/* A pick takes about 10 microseconds. The class library has a budget of its own, because a server
 * uses hundreds of its types, which would leave nothing for the program's few. */
static struct budget program_budget = {.free_picks = 192, .ns_per_pick = GCT_MONO_SECOND_NS / 25};
static struct budget library_budget = {.free_picks = 64, .ns_per_pick = GCT_MONO_SECOND_NS / 30};

__thread int64_t gct_mono_type_distance;

/* It is 0 until the thread has drawn its first distance. */
static __thread uint64_t random_state __attribute__((tls_model("initial-exec")));

/* Returns a number above 0 and at most 1. */
static double random_fraction(void)
{
    return (double)((gct_next_random(&random_state) >> 11) + 1) * 0x1p-53;
}

static void draw_distance(void)
{
    gct_mono_type_distance = (int64_t)(-log(random_fraction()) * MEAN_DISTANCE);
}

static void lower_rate(const MonoVTable *vtable, uint32_t rate, uint32_t decay)
{
    atomic_store_explicit(&gct_mono_vtable_slot(vtable)->rate_complement, ~(rate - rate / decay),
                          memory_order_relaxed);
}

static struct budget *budget_of(MonoVTable *vtable)
{
    const char *name = mono_image_get_name(mono_class_get_image(mono_vtable_class(vtable)));
    bool is_library = name && (strcmp(name, "mscorlib") == 0 || strcmp(name, "System") == 0 ||
                               gct_name_has_prefix(name, "System."));
    return is_library ? &library_budget : &program_budget;
}

static double picked_share(const struct budget *budget, int64_t now)
{
    int64_t owed = (atomic_load(&budget->debt_ends_ns) - now) / budget->ns_per_pick;
    int64_t halvings =
        owed > budget->free_picks ? (owed - budget->free_picks) / PICKS_PER_HALVING : 0;
    return 1.0 / (1 << (halvings < MAX_HALVINGS ? halvings : MAX_HALVINGS));
}

/* Threads may overwrite each other's debts, which does no harm. */
static void charge(struct budget *budget, int64_t now)
{
    int64_t end = atomic_load(&budget->debt_ends_ns);
    atomic_store(&budget->debt_ends_ns, (end > now ? end : now) + budget->ns_per_pick);
}

uint64_t gct_mono_followed_weight(MonoVTable *vtable, uint64_t size, uint32_t rate,
                                  uint64_t byte_weight)
{
    if (random_state == 0) {
        random_state = gct_scramble((uint64_t)gct_mono_now_ns()) + (uintptr_t)&random_state;
        draw_distance();
        gct_mono_advance_type_sampler(rate);
    }
    bool is_candidate = gct_mono_type_distance < 0;
    if (is_candidate)
        draw_distance();
    if (size >= GCT_SAMPLE_BYTES)
        return size;
    double byte_chance = (double)size / GCT_SAMPLE_BYTES;
    /* With `stacks=all` every object is a sample, which is too many to follow. */
    uint64_t hits =
        byte_weight == size ? random_fraction() <= byte_chance : byte_weight / GCT_SAMPLE_BYTES;
    if (hits == 0 && !is_candidate)
        return 0;

    struct budget *budget = budget_of(vtable);
    int64_t now = gct_mono_now_ns();
    double share = picked_share(budget, now);
    if (is_candidate && random_fraction() <= share) {
        lower_rate(vtable, rate, PICKED_DECAY);
        charge(budget, now);
        hits++;
    } else if (is_candidate) {
        lower_rate(vtable, rate, REJECTED_DECAY);
    }
    if (hits == 0)
        return 0;
    /* The divisor is the expected number of hits, so the expected weight is the size. */
    double type_chance = -expm1(-(double)rate / MEAN_DISTANCE) * share;
    return (uint64_t)llround((double)(size * hits) / (byte_chance + type_chance));
}
