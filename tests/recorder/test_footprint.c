/* Tests the recorder's use of rings, memory and malloc. */
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEGABYTE (1U << 20)

static unsigned next_writer;
static pid_t last_thread;

static void write_briefly(unsigned unused)
{
    (void)unused;
    last_thread = gettid();
    emit_range(next_writer, 0, 2000);
}

static void run_threads_in_turn(void)
{
    for (; next_writer < MAX_WRITERS; next_writer++) {
        run_writers(1, write_briefly);
        /* A join may return before the kernel has removed the thread. */
        while (tgkill(getpid(), last_thread, 0) == 0)
            g_usleep(100);
    }
    raise(SIGKILL);
}

static void the_rings_of_ended_threads_are_reused(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        expect_death(start_host(OBJECTS(.order = order), run_threads_in_turn), SIGKILL);
        assert_complete(TRACE, GCT_ENDING_KILLED, MAX_WRITERS, 2000);
        struct tally tally = tally_trace(TRACE, GCT_ENDING_KILLED);
        for (unsigned i = 1; i < MAX_WRITERS; i++)
            assert_int_not_equal(tally.writers[i].thread, tally.writers[i - 1].thread);
        gct_reader *reader = open_trace(TRACE);
        const struct gct_trace_info *info = gct_reader_info(reader);
        assert_true(info->file_bytes < info->block_bytes + 4 * MEGABYTE);
        gct_reader_close(reader);
    }
}

#define CROWD 30U

static pthread_barrier_t all_have_rings;
static unsigned first_writer;

static uint64_t disk_bytes(void)
{
    struct stat status;
    assert_int_equal(stat(TRACE, &status), 0);
    return (uint64_t)status.st_blocks * 512;
}

static void write_in_a_crowd(unsigned writer)
{
    emit_range(first_writer + writer, 0, 2000);
    pthread_barrier_wait(&all_have_rings);
    assert_true(disk_bytes() > CROWD * MEGABYTE * 9 / 10);
    pthread_barrier_wait(&all_have_rings);
}

static void let_a_crowd_come_and_go(void)
{
    pthread_barrier_init(&all_have_rings, NULL, CROWD);
    run_writers(CROWD, write_in_a_crowd);
    while (disk_bytes() > 3 * MEGABYTE)
        g_usleep(10000);
    /* The second group of threads reuses the rings. Its last events are still in them at the
     * kill. */
    first_writer = CROWD;
    run_writers(CROWD, write_in_a_crowd);
    raise(SIGKILL);
}

static void the_rings_of_ended_threads_give_their_disk_space_back(void **state)
{
    (void)state;
    expect_death(start_host(OBJECTS(), let_a_crowd_come_and_go), SIGKILL);
    assert_complete(TRACE, GCT_ENDING_KILLED, 2 * CROWD, 2000);
    gct_reader *reader = open_trace(TRACE);
    assert_true(gct_reader_info(reader)->file_bytes < (CROWD + 10) * MEGABYTE);
    gct_reader_close(reader);
}

/* A sanitizer replaces malloc and multiplies memory use, so these tests cannot run under one. */
#ifndef GCT_TEST_SANITIZED

static unsigned thread_count;
static pthread_barrier_t barrier;

/* Fills the tiles of many kinds and all three streams with values that do not compress. */
static void write_noise(unsigned writer)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(writer);
    uint64_t items[64];
    for (unsigned i = 0; i < RINGFUL; i++) {
        for (size_t item = 0; item < (i % 16 ? 8 : G_N_ELEMENTS(items)); item++)
            items[item] = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        const struct gct_u64_list list = {items, i % 16 ? 8 : G_N_ELEMENTS(items)};
        gct_value values[GCT_MAX_FIELDS];
        memcpy(values, items, sizeof values);
        values[0].list = &list;
        gct_emit(GCT_USER_EVENT(i % GCT_MAX_USER_EVENTS), values, GCT_MAX_FIELDS);
        if (i % 16 == 0)
            gct_signal_cpu_sample(&list, NULL);
    }
    pthread_barrier_wait(&barrier);
}

static void record_noise(void)
{
    struct gct_event_spec specs[GCT_MAX_USER_EVENTS];
    char names[GCT_MAX_USER_EVENTS][8];
    for (unsigned i = 0; i < GCT_MAX_USER_EVENTS; i++) {
        g_snprintf(names[i], sizeof names[i], "noise%u", i);
        specs[i] =
            (struct gct_event_spec){.name = names[i],
                                    .fields = "a:list b:u64 c:u64 d:u64 e:u64 f:u64 g:u64 h:u64",
                                    .timing = i % (GCT_TIMING_NAME + 1)};
    }
    assert_true(gct_start(OBJECTS(.events = specs, .event_count = GCT_MAX_USER_EVENTS)));
    pthread_barrier_init(&barrier, NULL, thread_count);
    run_writers(thread_count, write_noise);
    gct_stop();
}

static void measure_memory(void)
{
    uint64_t before = peak_resident_bytes();
    record_noise();
    assert_in_range(peak_resident_bytes() - before, thread_count * MEGABYTE / 2,
                    (16 + thread_count) * MEGABYTE);
}

static void memory_is_16_mb_and_1_mb_a_thread_at_most(void **state)
{
    (void)state;
    for (thread_count = 1; thread_count <= 24; thread_count += 23)
        run_host(NULL, measure_memory);
}

static _Atomic bool watching;
static _Atomic unsigned host_allocations;
static _Atomic unsigned drain_allocations;

static void note_allocation(void)
{
    char name[16] = "";
    if (watching && prctl(PR_GET_NAME, name) == 0)
        ++*(strcmp(name, "gctrail") == 0 ? &drain_allocations : &host_allocations);
}

/* These functions replace libc's allocation functions in every library of the process. */
#define INTERPOSE(name, parameters, arguments)              \
    void *libc_##name parameters __asm__("__libc_" #name);  \
    GCT_API void *watched_##name parameters __asm__(#name); \
    void *watched_##name parameters                         \
    {                                                       \
        note_allocation();                                  \
        return libc_##name arguments;                       \
    }
INTERPOSE(malloc, (size_t size), (size))
INTERPOSE(calloc, (size_t count, size_t size), (count, size))
INTERPOSE(realloc, (void *old, size_t size), (old, size))
INTERPOSE(memalign, (size_t alignment, size_t size), (alignment, size))

static int fail_to_write(int fd, const void *bytes, size_t length, uint64_t offset)
{
    (void)fd, (void)bytes, (void)length, (void)offset;
    return EIO;
}

static void emit_in_child(void)
{
    emit_range(0, 0, 10);
    hooks.write = fail_to_write;
    gct_stop();
    assert_int_equal(drain_allocations, 0);
}

static void write_through_a_ring(unsigned writer)
{
    emit_range(writer + 1, 0, 2 * RINGFUL);
}

static void watch_allocations(void)
{
    watching = true;
    assert_true(gct_start(OBJECTS(.limit = 128U << 10)));
    run_writers(3, write_through_a_ring);
    assert_true(host_allocations > 0);

    host_allocations = 0;
    emit_range(0, 0, 2 * RINGFUL);
    gct_flush();
    assert_int_equal(host_allocations, 0);

    run_host(NULL, emit_in_child);
    gct_stop();
    assert_int_equal(drain_allocations, 0);
}

static void neither_the_drain_nor_an_event_calls_malloc(void **state)
{
    (void)state;
    run_host_saying(NULL, watch_allocations, "gctrail: recording stopped: *");
}

#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_rings_of_ended_threads_are_reused),
        SCRATCH_TEST(the_rings_of_ended_threads_give_their_disk_space_back),
#ifndef GCT_TEST_SANITIZED
        SCRATCH_TEST(memory_is_16_mb_and_1_mb_a_thread_at_most),
        SCRATCH_TEST(neither_the_drain_nor_an_event_calls_malloc),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
