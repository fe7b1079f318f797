/* Tests the independent walk of <gctrail/collector.h>. */
#include "recorder/host.h"

#include <errno.h>
#include <gctrail/collector.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

struct node {
    struct node *weak;
    struct node *fields[2];
};

/* The context of a walk is its only root. */
static void walk_roots(gct_walk *walk, void *root)
{
    gct_walk_reference(walk, root, *(struct node **)root);
}

static void walk_fields(gct_walk *walk, void *object, void *root)
{
    (void)root;
    struct node *node = object;
    gct_walk_weak_reference(walk, &node->weak, node->weak);
    for (size_t i = 0; i < G_N_ELEMENTS(node->fields); i++)
        gct_walk_reference(walk, &node->fields[i], node->fields[i]);
}

static void walk_from(struct node *root)
{
    gct_walk_heap(walk_roots, walk_fields, &root);
}

/* Returns a ring of nodes, each of which also points to the one after the next. */
static struct node *new_ring(size_t length)
{
    struct node *nodes = shared_memory(length * sizeof *nodes);
    for (size_t i = 0; i < length; i++)
        nodes[i] = (struct node){.fields = {&nodes[(i + 1) % length], &nodes[(i + 2) % length]}};
    return nodes;
}

/* Asserts how many references and complete walks the trace has. */
static void assert_walked(const char *path, uint64_t references, uint64_t complete_walks)
{
    assert_int_equal(count_of_kind(path, GCT_EV_walk_reference), references);
    struct events events = {.reader = open_whole_trace(path, GCT_ENDING_CLOSED)};
    uint64_t complete = 0;
    for (const struct gct_event *event; (event = next_of_kind(&events, GCT_EV_walk_end));)
        complete += event->as.walk_end.complete != 0;
    gct_reader_close(events.reader);
    assert_int_equal(complete, complete_walks);
}

static struct node graph[4];

static void walk_the_graph(void)
{
    graph[0] = (struct node){&graph[2], {&graph[1], &graph[1]}};
    graph[1] = (struct node){&graph[2], {&graph[0], &graph[2]}};
    graph[2] = (struct node){.weak = &graph[3]};
    graph[3] = (struct node){.fields = {(struct node *)8}};
    errno = EDOM;
    walk_from(graph);
    assert_int_equal(errno, EDOM);
}

static void each_address_is_logged_once_strongly_and_once_weakly(void **state)
{
    (void)state;
    const struct {
        const void *holder, *slot, *value;
        bool is_weak;
    } expected[] = {
        {NULL, NULL, &graph[0], false},
        {&graph[0], &graph[0].weak, &graph[2], true},
        {&graph[0], &graph[0].fields[0], &graph[1], false},
        {&graph[1], &graph[1].fields[1], &graph[2], false},
        {&graph[2], &graph[2].weak, &graph[3], true},
    };
    run_host(OBJECTS(), walk_the_graph);
    assert_walked(TRACE, G_N_ELEMENTS(expected), 1);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    assert_non_null(next_of_kind(&events, GCT_EV_walk_begin));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const struct gct_walk_reference_fields *logged =
            &next_of_kind(&events, GCT_EV_walk_reference)->as.walk_reference;
        assert_int_equal(logged->obj, (uintptr_t)expected[i].holder);
        assert_true(i == 0 || logged->ptr == (uintptr_t)expected[i].slot);
        assert_int_equal(logged->value, (uintptr_t)expected[i].value);
        assert_int_equal(logged->weak, expected[i].is_weak);
    }
    gct_reader_close(events.reader);
}

static void fail_if_called(gct_walk *walk, void *context)
{
    (void)walk, (void)context;
    fail();
}

static void walk_nothing(void)
{
    gct_walk_heap(fail_if_called, walk_fields, NULL);
}

static void nothing_is_walked_below_the_level_of_objects(void **state)
{
    (void)state;
    run_host(NULL, walk_nothing);
    run_host(&(struct gct_config){.level = GCT_LEVEL_SAMPLED}, walk_nothing);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_walk_begin), 0);
}

static void walk_rings_of_many_sizes(void)
{
    const size_t lengths[] = {1, 256, 257, 100000, 3, 100000, 5000};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
        walk_from(new_ring(lengths[i]));
}

static void a_walk_forgets_the_last_one_whatever_their_sizes(void **state)
{
    (void)state;
    run_host(OBJECTS(), walk_rings_of_many_sizes);
    assert_walked(TRACE, 205517, 7);
}

/* A real limit on the address space would race with the recorder, which stops when it sees one. */
static _Thread_local size_t largest_mapping = SIZE_MAX;

void *real_map_memory(size_t size, bool inherited_by_forks) __asm__("__real_gct_map_memory");
void *map_memory(size_t size, bool inherited_by_forks) __asm__("__wrap_gct_map_memory");

void *map_memory(size_t size, bool inherited_by_forks)
{
    if (size <= largest_mapping)
        return real_map_memory(size, inherited_by_forks);
    errno = ENOMEM;
    return NULL;
}

static void walk_one_ring_often(void)
{
    struct node *ring = new_ring(5000);
    walk_from(ring);
    largest_mapping = 0;
    for (int i = 0; i < 400; i++)
        walk_from(ring);
    largest_mapping = SIZE_MAX;
}

static void later_walks_reuse_their_memory(void **state)
{
    (void)state;
    run_host(OBJECTS(), walk_one_ring_often);
    assert_walked(TRACE, 401 * 5000, 401);
}

static void crash_at_address_8(gct_walk *walk, void *object, void *root)
{
    if (object == (void *)8)
        raise(SIGKILL);
    walk_fields(walk, object, root);
}

static void walk_into_a_dangling_reference(void)
{
    struct node node = {.fields = {(struct node *)8}};
    gct_walk_heap(walk_roots, crash_at_address_8, &(struct node *){&node});
}

static void a_reference_is_logged_before_it_is_followed(void **state)
{
    (void)state;
    expect_death(start_host(OBJECTS(), walk_into_a_dangling_reference), SIGKILL);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_KILLED)};
    assert_non_null(next_of_kind(&events, GCT_EV_walk_reference));
    const struct gct_event *last = next_of_kind(&events, GCT_EV_walk_reference);
    assert_non_null(last);
    assert_int_equal(last->as.walk_reference.value, 8);
    gct_reader_close(events.reader);
}

static void *walk_own_ring(void *ring)
{
    for (int i = 0; i < 50; i++)
        walk_from(ring);
    return NULL;
}

static void walk_in_six_threads(void)
{
    pthread_t threads[6];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, walk_own_ring, new_ring(1000)), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
}

static void threads_walk_their_heaps_at_once(void **state)
{
    (void)state;
    run_host(OBJECTS(), walk_in_six_threads);
    assert_walked(TRACE, 6 * 50 * 1000, 6 * 50);
}

/* ThreadSanitizer kills a child that starts a thread, and a sanitizer's own memory grows with the
 * walk and so raises its bound on garbage. */
#ifndef GCT_TEST_SANITIZED
static pid_t child;

static void fork_and_walk_roots(gct_walk *walk, void *root)
{
    child = fork();
    walk_roots(walk, root);
}

static void fork_during_a_walk(void)
{
    struct node *ring = new_ring(1000);
    walk_from(ring);
    gct_walk_heap(fork_and_walk_roots, walk_fields, &ring);
    walk_from(ring);
    if (child == 0)
        _exit(0);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void a_child_can_go_on_walking(void **state)
{
    (void)state;
    run_host(OBJECTS(), fork_during_a_walk);
    assert_walked(TRACE, 3000, 3);
}

static void yield_garbage(gct_walk *walk, void *object, void *root)
{
    (void)root;
    gct_walk_reference(walk, NULL, (const void *)((uintptr_t)object + 16));
}

static void walk_endless_garbage(void)
{
    errno = EDOM;
    gct_walk_heap(walk_roots, yield_garbage, &(struct node *){(struct node *)16});
    assert_int_equal(errno, EDOM);
    walk_from(new_ring(10));
}

static void endless_garbage_ends_the_walk_as_incomplete(void **state)
{
    (void)state;
    run_host(OBJECTS(), walk_endless_garbage);
    uint64_t references = count_of_kind(TRACE, GCT_EV_walk_reference);
    assert_in_range(references, 1U << 20, 1U << 25);
    assert_walked(TRACE, references, 1);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_walk_end), 2);
}
#endif

static void walk_without_memory(void)
{
    struct node *ring = new_ring(200000);
    walk_from(new_ring(10));
    largest_mapping = 1U << 20;
    errno = EDOM;
    walk_from(ring);
    assert_int_equal(errno, EDOM);
    largest_mapping = SIZE_MAX;
}

static void a_lack_of_memory_ends_the_walk_as_incomplete(void **state)
{
    (void)state;
    run_host(OBJECTS(), walk_without_memory);
    uint64_t references = count_of_kind(TRACE, GCT_EV_walk_reference);
    assert_in_range(references, 1000, 100000);
    assert_walked(TRACE, references, 1);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_walk_end), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(each_address_is_logged_once_strongly_and_once_weakly),
        SCRATCH_TEST(nothing_is_walked_below_the_level_of_objects),
        SCRATCH_TEST(a_walk_forgets_the_last_one_whatever_their_sizes),
        SCRATCH_TEST(later_walks_reuse_their_memory),
        SCRATCH_TEST(a_reference_is_logged_before_it_is_followed),
        SCRATCH_TEST(threads_walk_their_heaps_at_once),
        SCRATCH_TEST(a_lack_of_memory_ends_the_walk_as_incomplete),
#ifndef GCT_TEST_SANITIZED
        SCRATCH_TEST(a_child_can_go_on_walking),
        SCRATCH_TEST(endless_garbage_ends_the_walk_as_incomplete),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
