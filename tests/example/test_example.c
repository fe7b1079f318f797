/* Runs the example collector, and compares its trace with what it prints. */
#include "support/support.h"

#include <inttypes.h>
#include <sys/wait.h>

#define TRACE "trace.gct"

/* The steps are divided among the threads. There are enough for several major collections. */
enum { TOTAL_STEPS = 24000, MAX_TYPES = 16 };

/* Runs the collector and returns what it printed. If the settings are NULL, it is not recorded. */
static char *run_collector(const char *settings, const char *options, int expected_status)
{
    g_autofree char *command = g_strdup_printf("'%s' %s", EXAMPLE_COLLECTOR, options);
    if (settings)
        g_setenv("GCTRAIL", settings, TRUE);
    else
        g_unsetenv("GCTRAIL");
    char *output = NULL;
    g_autofree char *errors = NULL;
    int status = 0;
    assert_true(g_spawn_command_line_sync(command, &output, &errors, &status, NULL));
    if (settings)
        assert_string_equal(errors, "");
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), expected_status);
    return output;
}

static char *run_workload(const char *settings, unsigned threads)
{
    g_autoptr(GRand) random = seeded_random();
    g_autofree char *options = g_strdup_printf("--threads %u --steps %u --seed %u", threads,
                                               TOTAL_STEPS / threads, g_rand_int(random));
    return run_collector(settings, options, 0);
}

struct census {
    uint64_t events[GCT_KIND_LIMIT];
    uint64_t collections[2];
    size_t type_count;
    struct {
        uint64_t vtable, objects;
        char name[GCT_NAME_SIZE];
    } types[MAX_TYPES];
    uint64_t allocated_bytes, sampled_bytes;
    uint64_t copied_bytes, promoted_bytes;
};

static void count_event(struct census *census, const struct gct_event *event)
{
    census->events[event->kind]++;
    if (event->kind == GCT_EV_type_name) {
        assert_true(census->type_count < MAX_TYPES);
        census->types[census->type_count].vtable = event->as.type_name.vtable;
        g_strlcpy(census->types[census->type_count++].name, event->as.type_name.name.text,
                  GCT_NAME_SIZE);
    } else if (event->kind == GCT_EV_alloc) {
        census->allocated_bytes += event->as.alloc.size;
        for (size_t i = 0; i < census->type_count; i++)
            census->types[i].objects += census->types[i].vtable == event->as.alloc.vtable;
    } else if (event->kind == GCT_EV_alloc_sample) {
        census->sampled_bytes += event->as.alloc_sample.weight;
    } else if (event->kind == GCT_EV_copy) {
        census->copied_bytes += event->as.copy.size;
    } else if (event->kind == GCT_EV_collection_end) {
        assert_in_range(event->as.collection_end.generation, 0, 1);
        uint64_t *collections = &census->collections[event->as.collection_end.generation];
        assert_int_equal(event->as.collection_end.index, (*collections)++);
    }
}

static unsigned kind_named(const gct_reader *reader, const char *name)
{
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++) {
        const struct gct_event_type *type = gct_reader_event_type(reader, kind);
        if (type && g_str_equal(type->name, name))
            return kind;
    }
    fail_msg("no event is called %s", name);
    return GCT_EV_NONE;
}

/* Counts the trace's events. Also checks that the trace is complete, and has every kind of event
 * that it promises. */
static struct census take_census(void)
{
    struct census census = {0};
    bool promised[GCT_KIND_LIMIT] = {false};
    struct events events = {.reader = open_trace(TRACE)};
    unsigned promotion = kind_named(events.reader, "promotion");
    for (const struct gct_event *event; (event = next_event(&events));) {
        count_event(&census, event);
        if (event->kind == GCT_EV_promise)
            promised[kind_named(events.reader, event->as.promise.kind.text)] = true;
        if (event->kind == promotion)
            census.promoted_bytes += event->as.values[1].u;
    }
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
        if (promised[kind] && census.events[kind] == 0)
            fail_msg("no %s event", gct_reader_event_type(events.reader, kind)->name);
    assert_int_equal(gct_reader_damage_count(events.reader), 0);
    assert_int_equal(gct_reader_info(events.reader)->lost, 0);
    assert_int_equal(gct_reader_info(events.reader)->ending, GCT_ENDING_CLOSED);
    gct_reader_close(events.reader);
    return census;
}

static char *collection_lines(const struct census *census)
{
    return g_strdup_printf("collections minor %" PRIu64 "\ncollections major %" PRIu64 "\n",
                           census->collections[0], census->collections[1]);
}

static void check_recording(unsigned threads, bool exact_order)
{
    g_autofree char *printed =
        run_workload(exact_order ? "level=objects,order=exact" : "level=objects", threads);
    struct census census = take_census();

    g_autoptr(GString) expected = g_string_new(NULL);
    for (size_t i = 0; i < census.type_count; i++)
        g_string_append_printf(expected, "allocated %s %" PRIu64 "\n", census.types[i].name,
                               census.types[i].objects);
    g_autofree char *collections = collection_lines(&census);
    assert_string_equal(printed, g_string_append(expected, collections)->str);

    assert_true(census.collections[0] > census.collections[1] && census.collections[1] > 2);
    assert_true(census.events[GCT_EV_promise] > 0);
    assert_int_equal(census.events[GCT_EV_world_restarted],
                     census.collections[0] + census.collections[1]);
    assert_true(census.events[GCT_EV_thread_register] > threads);
    assert_int_equal(census.events[GCT_EV_thread_unregister], census.events[GCT_EV_thread_name]);
    assert_int_equal(census.promoted_bytes, census.copied_bytes);
    /* The tolerance is wide, because a run this short takes only about a hundred samples. */
    assert_in_range(census.sampled_bytes, census.allocated_bytes / 3 * 2,
                    census.allocated_bytes / 3 * 4);
}

static void one_thread_in_epoch_order(void **state)
{
    (void)state;
    check_recording(1, false);
}

static void four_threads_in_epoch_order(void **state)
{
    (void)state;
    check_recording(4, false);
}

static void four_threads_in_exact_order(void **state)
{
    (void)state;
    check_recording(4, true);
}

static void the_default_level_has_samples_and_no_promises(void **state)
{
    (void)state;
    g_autofree char *printed = run_workload("output=" TRACE, 2);
    struct census census = take_census();
    g_autofree char *collections = collection_lines(&census);
    assert_true(g_str_has_suffix(printed, collections));
    assert_true(census.sampled_bytes > 0);
    assert_int_equal(census.events[GCT_EV_alloc], 0);
    assert_int_equal(census.events[GCT_EV_promise], 0);
}

/* A sampled object, as the events of the collector itself show it. */
struct sample {
    uint64_t address;
    bool is_reached; /* in this collection */
    bool is_said_dead;
};

static void note_reached(GArray *samples, uint64_t from, uint64_t to)
{
    for (struct sample *sample = &g_array_index(samples, struct sample, 0);
         sample < &g_array_index(samples, struct sample, samples->len); sample++) {
        if (sample->address == from && !sample->is_said_dead) {
            sample->address = to;
            sample->is_reached = true;
        }
    }
}

static void the_followed_samples_are_those_that_the_collector_reaches(void **state)
{
    (void)state;
    g_free(run_workload("level=objects,output=" TRACE, 1));
    g_autoptr(GArray) samples = g_array_sized_new(FALSE, FALSE, sizeof(struct sample), 1);
    size_t survivals = 0;
    struct events events = {.reader = open_trace(TRACE)};
    for (const struct gct_event *event; (event = next_event(&events));) {
        if (event->kind == GCT_EV_alloc_sample)
            g_array_append_vals(samples, &(struct sample){.address = event->as.alloc_sample.obj},
                                1);
        if (event->kind == GCT_EV_copy)
            note_reached(samples, event->as.copy.from, event->as.copy.to);
        if (event->kind == GCT_EV_mark)
            note_reached(samples, event->as.mark.obj, event->as.mark.obj);
        if (event->kind == GCT_EV_pin)
            note_reached(samples, event->as.pin.obj, event->as.pin.obj);
        if (event->kind == GCT_EV_followed_sample && event->as.followed_sample.died != 0) {
            assert_in_range(event->as.followed_sample.sample, 1, samples->len);
            g_array_index(samples, struct sample, event->as.followed_sample.sample - 1)
                .is_said_dead = true;
        }
        for (size_t i = 0; event->kind == GCT_EV_sample_check && i < samples->len; i++) {
            struct sample *sample = &g_array_index(samples, struct sample, i);
            if (sample->is_reached || event->as.sample_check.proven != 0)
                assert_int_not_equal(sample->is_reached, sample->is_said_dead);
            survivals += sample->is_reached;
            sample->is_reached = false;
        }
    }
    gct_reader_close(events.reader);
    assert_true(survivals > 0);
}

static void the_seed_decides_the_allocations(void **state)
{
    (void)state;
    g_autofree char *first = run_collector(NULL, "--threads 4 --steps 3000 --seed 7", 0);
    g_autofree char *again = run_collector(NULL, "--threads 4 --steps 3000 --seed 7", 0);
    g_autofree char *other = run_collector(NULL, "--threads 4 --steps 3000 --seed 8", 0);
    size_t allocation_lines = (size_t)(strstr(first, "collections") - first);
    assert_int_equal(strncmp(first, again, allocation_lines), 0);
    assert_int_not_equal(strncmp(first, other, allocation_lines), 0);
    assert_false(g_file_test(TRACE, G_FILE_TEST_EXISTS));
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    const char *const options[] = {"--threads 0", "--threads 65", "--steps -1",
                                   "--seed 1x",   "--unknown",    "word"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_free(run_collector(NULL, options[i], 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(one_thread_in_epoch_order),
        SCRATCH_TEST(four_threads_in_epoch_order),
        SCRATCH_TEST(four_threads_in_exact_order),
        SCRATCH_TEST(the_default_level_has_samples_and_no_promises),
        SCRATCH_TEST(the_followed_samples_are_those_that_the_collector_reaches),
        SCRATCH_TEST(the_seed_decides_the_allocations),
        SCRATCH_TEST(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
