/* Tests <gctrail/follow.h> on a pretended heap, whose objects are the elements of an array. */
#include "recorder/followed.h"
#include "recorder/hooks.h"

#include <gctrail/snapshot.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#define MOST_OBJECTS 600000U
#define TABLE_CAPACITY 16384U
#define DEFAULTS (&(const struct gct_config){0})

static struct object {
    _Atomic bool is_dead;
    _Atomic uint8_t generation;
    _Atomic bool is_watched;
} heap[MOST_OBJECTS];

static _Atomic size_t allocated, watches, releases, locates;

static uintptr_t watch(const void *object)
{
    size_t index = (size_t)((const struct object *)object - heap);
    assert_false(atomic_exchange(&heap[index].is_watched, true));
    watches++;
    return index + 1;
}

static const void *locate(uintptr_t handle, int *generation)
{
    const struct object *object = &heap[handle - 1];
    assert_true(object->is_watched);
    locates++;
    *generation = object->generation;
    return object->is_dead ? NULL : object;
}

static void release(uintptr_t handle)
{
    assert_true(atomic_exchange(&heap[handle - 1].is_watched, false));
    releases++;
}

static void set_follower(void)
{
    gct_set_sample_follower(&(struct gct_sample_follower){watch, locate, release});
}

static struct object *allocate(uintptr_t vtable, uint64_t weight)
{
    struct object *object = &heap[allocated++];
    gct_follow_sample(object, (const void *)vtable, 1024, weight, 7);
    return object;
}

static void end_and_expect_all_released(void)
{
    gct_stop();
    gct_check_samples(false);
    assert_int_equal(releases, watches);
}

static sample_check last_check(const struct followed *followed)
{
    return CHECK_AT(*followed, followed->checks->len - 1);
}

/* Returns the samples' events as `sample:weight:born:generation:died` and
 * `[index clock proven]`. */
static char *describe(const char *path)
{
    GString *text = g_string_new(NULL);
    struct events events = {.reader = open_trace(path)};
    for (const struct gct_event *event; (event = next_event(&events));) {
        followed_sample sample = event->as.followed_sample;
        sample_check check = event->as.sample_check;
        if (event->kind == GCT_EV_followed_sample)
            g_string_append_printf(text, "%d:%d:%d:%d:%d ", (int)sample.sample, (int)sample.weight,
                                   (int)sample.born, (int)sample.generation, (int)sample.died);
        if (event->kind == GCT_EV_sample_check)
            g_string_append_printf(text, "[%d %d %d] ", (int)check.index, (int)check.clock,
                                   (int)check.proven);
        if (event->kind == GCT_EV_snapshot_sample)
            g_string_append_printf(text, "%d@%d ", (int)event->as.snapshot_sample.sample,
                                   (int)event->as.snapshot_sample.obj);
    }
    gct_reader_close(events.reader);
    return g_strchomp(g_string_free(text, FALSE));
}

static void assert_events(const char *path, const char *expected)
{
    g_autofree char *found = describe(path);
    assert_string_equal(found, expected);
}

static void assert_unproven(uint64_t bytes, double share)
{
    uint64_t found = 0;
    assert_true(gct_unproven_survivors(&found) == share);
    assert_int_equal(found, bytes);
}

static void live_and_die(void)
{
    set_follower();
    struct object *old = allocate(1, 100);
    struct object *pinned = allocate(1, 300);
    allocate(1, 200)->is_dead = true;
    old->generation = 1;
    assert_unproven(600, 1);
    gct_check_samples(false);
    assert_unproven(400, 1);

    old->is_dead = true;
    locates = 0;
    gct_check_samples(false);
    assert_int_equal(locates, 1);

    gct_note_concurrent_marking();
    allocate(1, 100);
    gct_check_samples(false);
    gct_check_samples(true);
    assert_unproven(100, 0.25);
    pinned->generation = 1;
    gct_check_samples(true);
    assert_unproven(0, 0);
    assert_int_equal(releases, 2);
    end_and_expect_all_released();
}

static void a_check_logs_only_what_has_changed(void **state)
{
    (void)state;
    /* Samples that the caller has weighed itself are all followed, even under stacks=all. */
    run_host(&(struct gct_config){.stacks = GCT_STACKS_ALL}, live_and_die);
    assert_events(TRACE, "1:100:0:1:0 2:300:100:0:0 3:200:400:0:1 [1 600 0] [2 600 0] "
                         "4:100:600:0:0 [3 700 0] 1:100:0:1:4 [4 700 600] "
                         "2:300:100:1:0 [5 700 700]");
}

static const void *add_ten(uintptr_t handle, const void *vtable, uint64_t size)
{
    assert_true(heap[handle - 1].is_watched);
    assert_int_equal(size, 1024);
    return (const void *)((uintptr_t)vtable + 10);
}

static void retype_before_each_check(void)
{
    set_follower();
    struct object *first = allocate(1, 100);
    allocate(2, 100)->is_dead = true;
    gct_retype_new_samples(add_ten);
    gct_check_samples(true);
    first->is_dead = true;
    allocate(3, 100);
    gct_retype_new_samples(add_ten);
    gct_check_samples(true);
}

static void only_new_samples_are_retyped(void **state)
{
    (void)state;
    run_host(DEFAULTS, retype_before_each_check);
    size_t count = 0;
    struct events events = {.reader = open_trace(TRACE)};
    for (const struct gct_event *event; (event = next_event(&events));) {
        if (event->kind != GCT_EV_followed_sample)
            continue;
        assert_int_equal(event->as.followed_sample.vtable, event->as.followed_sample.sample + 10);
        count++;
    }
    gct_reader_close(events.reader);
    assert_int_equal(count, 4);
}

/* Every collection moves each object up by 100, and an object dies if it was at 320. */
static const void *locate_moved(uintptr_t address, int *generation)
{
    *generation = address > 200;
    return address == 320 ? NULL : (const void *)(address + 100);
}

static void move_at_two_levels(void)
{
    gct_set_sample_follower(&(struct gct_sample_follower){.locate = locate_moved});
    gct_follow_sample((const void *)110, NULL, 1, 1, 0);
    gct_follow_sample((const void *)120, NULL, 1, 1, 0);
    gct_check_samples(true);
    gct_set_level(GCT_LEVEL_GC);
    gct_follow_sample((const void *)130, NULL, 1, 1, 0);
    gct_check_samples(true);
    gct_check_samples(true);
    gct_set_level(GCT_LEVEL_SAMPLED);
    gct_check_samples(false);
    gct_snapshot_begin();
    gct_check_samples(true);
    gct_snapshot_end(0, 0, 0);
    gct_check_samples(true);
}

static void addresses_and_changes_outlast_a_lower_level(void **state)
{
    (void)state;
    run_host(DEFAULTS, move_at_two_levels);
    assert_events(TRACE, "1:1:0:0:0 2:1:1:0:0 [1 2 2] 1:1:0:1:0 2:1:1:1:2 [2 2 0] "
                         "[3 2 2] 1@510 [4 2 2]");
}

/* A quarter of the objects have the type 1, in a pattern that thinning must not resonate with. The
 * first tenth of the others have the type 2, and the rest have the type 3. */
static size_t objects_between_checks;
static uint64_t object_weight;

static void grow(void)
{
    set_follower();
    memset(heap, 0, sizeof heap);
    uint64_t resident_before = process_status_bytes("RssAnon:");
    for (size_t i = 0; i < MOST_OBJECTS; i++) {
        allocate(i % 4 == 0 ? 1 : i < MOST_OBJECTS / 10 ? 2 : 3, object_weight)->generation = 1;
        if ((i + 1) % objects_between_checks == 0) {
            gct_check_samples(i + 1 == MOST_OBJECTS);
            assert_in_range(watches - releases, 1, TABLE_CAPACITY);
        }
    }
#ifdef GCT_TEST_SANITIZED
    (void)resident_before;
#else
    /* This includes what the drain touches to encode the events. */
    assert_in_range(process_status_bytes("RssAnon:") - resident_before, 0, 4U << 20);
#endif
    if (object_weight < WEIGHT)
        assert_in_range(watches, 1, MOST_OBJECTS * object_weight / WEIGHT + 1);
    end_and_expect_all_released();
}

static void expect_unbiased_growth(const struct gct_config *config, size_t between, uint64_t weight)
{
    objects_between_checks = between;
    object_weight = weight;
    run_host(config, grow);
    struct followed followed = read_followed(TRACE);
    sample_check check = last_check(&followed);
    assert_int_equal(check.clock, MOST_OBJECTS * weight);
    uint64_t total = 0;
    const uint64_t fortieths[] = {10, 3, 27};
    for (size_t i = 0; i < G_N_ELEMENTS(fortieths); i++) {
        uint64_t bytes = check.clock / 40 * fortieths[i];
        uint64_t estimate = 0;
        for (size_t j = 0; j < followed.samples->len; j++)
            estimate += SAMPLE_AT(followed, j).vtable == i + 1 ? SAMPLE_AT(followed, j).weight : 0;
        /* The standard error of these sums is at most 5%. */
        assert_in_range(estimate, bytes / 10 * 7, bytes / 10 * 13);
        total += estimate;
        if (weight == WEIGHT)
            assert_live_bytes(&followed, check, i + 1, bytes);
    }
    /* That of the total is below 1%. */
    assert_in_range(total, check.clock / 100 * 94, check.clock / 100 * 106);
    free_followed(&followed);
}

static void thinning_keeps_estimates_unbiased(void **state)
{
    (void)state;
    expect_unbiased_growth(DEFAULTS, 5000, WEIGHT);
}

static void estimates_stay_unbiased_without_a_collection(void **state)
{
    (void)state;
    expect_unbiased_growth(DEFAULTS, MOST_OBJECTS, WEIGHT);
}

static void few_allocations_are_followed_when_all_are_sampled(void **state)
{
    (void)state;
    expect_unbiased_growth(&(struct gct_config){.stacks = GCT_STACKS_ALL}, 5000, 1024);
}

static void release_once_a_thread_waits(void)
{
    hooks.wait = NULL;
    release_drain();
}

static void outrun_the_drain(void)
{
    set_follower();
    stall_drain();
    hooks.wait = release_once_a_thread_waits;
    for (size_t i = 1; i <= 40000; i++) {
        allocate(1, WEIGHT)->is_dead = true;
        if (i % 8000 == 0)
            gct_check_samples(true);
    }
    assert_null(hooks.wait);
}

static void changes_are_never_dropped(void **state)
{
    (void)state;
    run_host(&(struct gct_config){.on_full = GCT_ON_FULL_DROP}, outrun_the_drain);
    struct followed followed = read_followed(TRACE);
    assert_int_equal(followed.samples->len, 40000);
    free_followed(&followed);
}

static sem_t frozen, thawed;
static pthread_t frozen_thread;

static void freeze(void)
{
    sem_post(&frozen);
    await(&thawed);
}

static uintptr_t watch_and_freeze(const void *object)
{
    if (object == heap)
        freeze();
    return object == &heap[2] ? 0 : watch(object);
}

static void *allocate_one(void *unused)
{
    allocate(1, 10);
    return unused;
}

static void start_and_await_freeze(void *(*work)(void *))
{
    sem_init(&frozen, 0, 0);
    sem_init(&thawed, 0, 0);
    pthread_create(&frozen_thread, NULL, work, NULL);
    await(&frozen);
}

static void thaw_and_join(void)
{
    sem_post(&thawed);
    pthread_join(frozen_thread, NULL);
}

static void check_past_a_frozen_thread(void)
{
    gct_set_sample_follower(&(struct gct_sample_follower){watch_and_freeze, locate, release});
    start_and_await_freeze(allocate_one);
    allocate(1, 20);
    allocate(1, 40); /* gets no handle */
    gct_check_samples(true);
    thaw_and_join();
    gct_check_samples(false);
    end_and_expect_all_released();
}

static void a_frozen_thread_holds_back_only_its_own_sample(void **state)
{
    (void)state;
    run_host(DEFAULTS, check_past_a_frozen_thread);
    assert_events(TRACE, "1:20:10:0:0 [1 70 70] 2:10:0:0:0 [2 70 0]");
}

#define RACERS 4U
#define OBJECTS_OF_A_RACER 40000U
static _Atomic unsigned racers_done;
static _Atomic size_t allocated_at_check;

/* A thread keeps every sixteenth object. It stays close to the checks, so that nothing is thinned
 * and the sums must be exact. */
static void *allocate_many(void *vtable)
{
    for (size_t i = 0; i < OBJECTS_OF_A_RACER; i++) {
        while (allocated > allocated_at_check + 4000)
            sched_yield();
        struct object *object = &heap[allocated++];
        object->is_dead = i % 16 != 0;
        object->generation = 1;
        gct_follow_sample(object, vtable, 32, WEIGHT, 0);
    }
    racers_done++;
    return NULL;
}

static void race_with_checks(void)
{
    set_follower();
    pthread_t threads[RACERS];
    for (uintptr_t i = 0; i < RACERS; i++)
        pthread_create(&threads[i], NULL, allocate_many, (void *)(i + 1));
    while (racers_done < RACERS) {
        size_t before = allocated;
        gct_check_samples(false);
        allocated_at_check = before;
        sched_yield();
    }
    for (size_t i = 0; i < RACERS; i++)
        pthread_join(threads[i], NULL);
    gct_check_samples(true);
    end_and_expect_all_released();
}

static void threads_lose_no_sample_to_each_other(void **state)
{
    (void)state;
    run_host(DEFAULTS, race_with_checks);
    struct followed followed = read_followed(TRACE);
    assert_int_equal(followed.samples->len, RACERS * OBJECTS_OF_A_RACER);
    for (uint64_t i = 0; i < RACERS; i++)
        assert_live_bytes(&followed, last_check(&followed), i + 1,
                          OBJECTS_OF_A_RACER / 16 * WEIGHT);
    free_followed(&followed);
}

/* Leaves one old sample, one young one and one that no check has seen. */
static void leave_three_samples(void)
{
    set_follower();
    allocate(1, 10)->generation = 1;
    allocate(1, 10);
    gct_check_samples(true);
    allocate(1, 10);
    gct_note_concurrent_marking();
}

static size_t expected_releases;

static void begin_afresh(void)
{
    allocate(1, 5);
    gct_check_samples(true);
    assert_int_equal(releases, expected_releases);
    gct_flush();
    assert_events(gct_output_path(), "1:5:0:0:0 [1 5 5]");
}

static void restart(void)
{
    leave_three_samples();
    gct_stop();
    assert_true(gct_start(DEFAULTS));
    expected_releases = 3;
    begin_afresh();
}

static void a_new_recording_releases_the_samples_of_the_last(void **state)
{
    (void)state;
    run_host(&(struct gct_config){.limit = 1U << 20}, restart);
}

/* TSan does not let the child of a process with threads start one. */
#ifndef __SANITIZE_THREAD__
static const void *freeze_and_locate(uintptr_t handle, int *generation)
{
    if (handle == 3)
        freeze();
    return locate(handle, generation);
}

static void *check_once(void *unused)
{
    gct_check_samples(true);
    return unused;
}

static void fork_between_checks_and_during_one(void)
{
    leave_three_samples();
    expected_releases = 3;
    run_host(NULL, begin_afresh);

    gct_set_sample_follower(&(struct gct_sample_follower){watch, freeze_and_locate, release});
    start_and_await_freeze(check_once);
    expected_releases = 0;
    run_host(NULL, begin_afresh);
    thaw_and_join();
}

static void a_forked_child_follows_only_its_own_samples(void **state)
{
    (void)state;
    run_host(&(struct gct_config){.limit = 1U << 20}, fork_between_checks_and_during_one);
    assert_events(TRACE, "1:10:0:1:0 2:10:10:0:0 [1 20 20] 3:10:20:0:0 [2 30 30]");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_check_logs_only_what_has_changed),
        SCRATCH_TEST(only_new_samples_are_retyped),
        SCRATCH_TEST(addresses_and_changes_outlast_a_lower_level),
        SCRATCH_TEST(thinning_keeps_estimates_unbiased),
        SCRATCH_TEST(estimates_stay_unbiased_without_a_collection),
        SCRATCH_TEST(few_allocations_are_followed_when_all_are_sampled),
        SCRATCH_TEST(changes_are_never_dropped),
        SCRATCH_TEST(a_frozen_thread_holds_back_only_its_own_sample),
        SCRATCH_TEST(threads_lose_no_sample_to_each_other),
        SCRATCH_TEST(a_new_recording_releases_the_samples_of_the_last),
#ifndef __SANITIZE_THREAD__
        SCRATCH_TEST(a_forked_child_follows_only_its_own_samples),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
