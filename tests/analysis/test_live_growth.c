/* Watches simulated services with the live model, and tests which row comes first. Each service has
 * structures that could be mistaken for a leak, and all of them are larger than its leak. */
#include "analyze/live/live.h"
#include "base/units.h"
#include "scripted_trace.h"

#include <gctrail/follow.h>
#include <math.h>

#define MIB (1024.0 * 1024)
#define TICKS 1000U
#define TICKS_PER_LOOK 10U
#define OBJECT_BYTES 64U
#define NEVER UINT32_MAX

enum structure { TABLE = 1, CACHE, MEMO, SESSIONS, BATCH, CHURN, LEAK, STRUCTURES };

static const char *const types[STRUCTURES] = {NULL,       "Table", "Cache", "Memo",
                                              "Sessions", "Batch", "Churn", "Leak"};

struct service {
    uint64_t tick_ns;
    bool is_generational;
    bool is_quiet; /* only the leak promotes anything after the start, so full collections end */
    unsigned leak_from; /* a tick */
    double leak_per_tick;
};

/* The tick at which each sampled object becomes garbage. Its address is its index, plus one. */
static GArray *deaths;
static unsigned tick;
static bool has_generations;

static const void *locate(uintptr_t handle, int *generation)
{
    *generation = has_generations;
    return g_array_index(deaths, unsigned, handle - 1) <= tick ? NULL : (const void *)handle;
}

/* Returns the bytes that will outlast a collection. */
static double allocate(GRand *random, enum structure structure, double bytes, unsigned death)
{
    /* The number of samples has Poisson's distribution, which is noisier than the recorder's. */
    for (double left = bytes / GCT_SAMPLE_BYTES; (left += log(1 - g_rand_double(random))) > 0;) {
        g_array_append_val(deaths, death);
        const void *object = (const void *)(uintptr_t)deaths->len;
        gct_emit_alloc_sample(object, structure, OBJECT_BYTES, GCT_SAMPLE_BYTES, 0);
        gct_follow_sample(object, structure, OBJECT_BYTES, GCT_SAMPLE_BYTES, 0);
    }
    return death > tick ? bytes : 0;
}

static double run_tick(const struct service *service, GRand *random)
{
    double kept = allocate(random, CHURN, MIB / 4, tick);
    if (tick < 20)
        kept += allocate(random, TABLE, 2 * MIB, NEVER);
    if (tick >= service->leak_from)
        kept += allocate(random, LEAK, service->leak_per_tick, NEVER);
    if (service->is_quiet)
        return kept + (tick < 100 ? allocate(random, CACHE, MIB / 4, NEVER) : 0);
    return kept + allocate(random, CACHE, MIB / 4, tick + 100) +
           allocate(random, MEMO, MIB / 2 * exp(tick / -40.0), NEVER) +
           allocate(random, SESSIONS, MIB / 2, tick + 3) +
           allocate(random, BATCH, MIB / 4, (tick / 90 + 1) * 90);
}

static void record(const struct service *service, GRand *random)
{
    deaths = g_array_new(FALSE, FALSE, sizeof(unsigned));
    has_generations = service->is_generational;
    begin_trace();
    gct_set_sample_follower(&(struct gct_sample_follower){.locate = locate});
    for (unsigned i = TABLE; i < STRUCTURES; i++)
        gct_emit_type_name(i, types[i]);
    double promoted = 0;
    for (tick = 0; tick < TICKS; tick++) {
        set_clock((tick + 1) * service->tick_ns);
        promoted += run_tick(service, random);
        bool is_full = promoted > (tick < 100 || service->is_quiet ? 16 : 40) * MIB ||
                       (!service->is_generational && tick % 4 == 0);
        if (!is_full && !service->is_generational)
            continue;
        gct_emit_world_stopping(is_full);
        gct_check_samples(is_full);
        gct_emit_world_restarted(is_full);
        promoted = is_full ? 0 : promoted;
    }
    g_array_unref(deaths);
}

/* What the looks from the tick `first_tick` on have shown. */
struct watcher {
    gct_live *live;
    uint64_t tick_ns;
    uint64_t next_look_ns;
    unsigned looks;
    unsigned leak_is_first;
    unsigned others_grow;
};

static void look(struct watcher *watcher)
{
    g_autoptr(gct_live_view) view =
        gct_live_look(watcher->live, &(struct gct_live_request){.rows = STRUCTURES});
    watcher->looks++;
    bool has_other = false;
    for (guint i = 0; i < view->rows->len; i++) {
        const struct gct_live_row *row = gct_live_row_at(view, i);
        bool is_leak = g_str_equal(row->type, types[LEAK]);
        watcher->leak_is_first += i == 0 && is_leak && row->growth_bytes > 0;
        has_other |= !is_leak && row->growth_bytes > 0;
    }
    watcher->others_grow += has_other;
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct watcher *watcher = state;
    for (size_t i = 0; i < count; i++) {
        if (events[i].time_ns >= watcher->next_look_ns) {
            gct_live_settle(watcher->live, false);
            look(watcher);
            watcher->next_look_ns += TICKS_PER_LOOK * watcher->tick_ns;
        }
        gct_live_add(watcher->live, &events[i], 1);
    }
    return true;
}

static struct watcher watch(struct service service, unsigned first_tick)
{
    /* The seed is fixed, because the bounds below are not certain for every run of samples. */
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    record(&service, random);
    struct gct_context context = end_trace();
    struct watcher watcher = {.live = gct_live_new(&context, GCT_ALLOCS_BY_TYPE),
                              .tick_ns = service.tick_ns,
                              .next_look_ns = first_tick * service.tick_ns};
    gct_run_pass(&context,
                 (struct gct_consumer){.filter = gct_live_begin(watcher.live, GCT_NAMES_ADDED, 0),
                                       .consume = consume,
                                       .state = &watcher});
    gct_live_free(watcher.live);
    close_trace(&context);
    assert_int_equal(watcher.looks, (TICKS - first_tick) / TICKS_PER_LOOK + 1);
    return watcher;
}

static void assert_leak_is_first(struct service service, unsigned first_tick)
{
    for (int generations = 0; generations < 2; generations++) {
        service.is_generational = generations;
        struct watcher watcher = watch(service, first_tick);
        assert_int_equal(watcher.leak_is_first, watcher.looks);
    }
}

static void a_healthy_service_has_no_growth(void **state)
{
    (void)state;
    for (int generations = 0; generations < 2; generations++) {
        struct service service = {
            .tick_ns = 100 * GCT_NS_PER_MS, .is_generational = generations, .leak_from = NEVER};
        assert_int_equal(watch(service, 300).others_grow, 0);
    }
}

static void a_slow_leak_outranks_all_that_is_larger(void **state)
{
    (void)state;
    assert_leak_is_first((struct service){.tick_ns = 100 * GCT_NS_PER_MS, .leak_per_tick = 8 << 10},
                         350);
}

static void a_leak_that_begins_after_an_hour_comes_first(void **state)
{
    (void)state;
    assert_leak_is_first(
        (struct service){.tick_ns = 4 * GCT_NS_PER_S, .leak_from = 900, .leak_per_tick = 64 << 10},
        950);
}

static void a_leak_comes_first_without_a_further_full_collection(void **state)
{
    (void)state;
    assert_leak_is_first(
        (struct service){
            .tick_ns = GCT_NS_PER_S, .is_quiet = true, .leak_from = 200, .leak_per_tick = 8 << 10},
        500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_healthy_service_has_no_growth),
        SCRATCH_TEST(a_slow_leak_outranks_all_that_is_larger),
        SCRATCH_TEST(a_leak_that_begins_after_an_hour_comes_first),
        SCRATCH_TEST(a_leak_comes_first_without_a_further_full_collection)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
