/* Tests `gctrail save`, and the reader's copying of segments, against a host whose events show
 * whether they are a true stretch of its run. */
#include "container/file_io.h"
#include "read/trace.h"
#include "recorder/followed.h"
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <fcntl.h>
#include <gctrail/snapshot.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define SAVED "saved.gct"
#define KILOBYTE 1024U
#define SAVES 200
#define SNAPSHOT_OBJECTS 500U
#define SAMPLES 20U

static struct shared {
    sem_t go_on;
    sem_t done;
    _Atomic uint64_t emitted; /* by writer 0 */
    _Atomic uint64_t round_events;
    _Atomic bool is_saving;
} * shared;

static pid_t host;

static void start(const struct gct_config *config, void (*program)(void))
{
    shared = shared_memory(sizeof *shared);
    sem_init(&shared->go_on, 1, 0);
    sem_init(&shared->done, 1, 0);
    host = start_host(config, program);
    await(&shared->done);
}

static void kill_host(void)
{
    kill(host, SIGKILL);
    expect_death(host, SIGKILL);
}

static void save(void)
{
    unlink(SAVED);
    g_autofree char *pid = g_strdup_printf("%d", host);
    const char *command[] = {GCTRAIL, "save", pid, "-o", SAVED, NULL};
    int status = 0;
    assert_true(g_spawn_sync(NULL, (char **)(uintptr_t)command, NULL,
                             G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL, NULL, &status,
                             NULL));
    assert_int_equal(status, 0);
}

static void emit_more(uint64_t events)
{
    emit_range(0, shared->emitted, shared->emitted + events);
    shared->emitted += events;
}

static const void *locate(uintptr_t handle, int *generation)
{
    *generation = 1;
    return (const void *)handle;
}

static void take_snapshot(void)
{
    gct_snapshot_begin();
    for (uint64_t i = 0; i < SNAPSHOT_OBJECTS; i++)
        gct_emit(GCT_EV_snapshot_object,
                 (const gct_value[]){gct_u64(i * 0x9e3779b97f4a7c15ULL), gct_u64(0), gct_u64(8)},
                 3);
    gct_snapshot_end(SNAPSHOT_OBJECTS, 0, 0);
}

static void follow_some_samples(void)
{
    gct_set_sample_follower(&(struct gct_sample_follower){.locate = locate});
    for (uintptr_t i = 1; i <= SAMPLES; i++)
        gct_follow_sample((void *)i, (void *)i, 8, WEIGHT, i);
    gct_check_samples(true);
}

/* These events do not compress, so a few thousand of them fill the limit. */
static void emit_noise(GRand *random, unsigned count)
{
    for (; count > 0; count--)
        gct_emit_alloc((void *)(uintptr_t)g_rand_int(random), (void *)(uintptr_t)g_rand_int(random),
                       (uint64_t)g_rand_int(random) << 32 | g_rand_int(random));
}

/* The host works only during each save, and for a bounded time, since its names are never removed
 * and would make the trace ever larger on a slow machine. */
static void emit_busily(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    follow_some_samples();
    emit_noise(random, RINGFUL);
    for (;;) {
        emit_more(10);
        gct_flush();
        sem_post(&shared->done);
        await(&shared->go_on);
        for (unsigned i = 0; shared->is_saving && i < 1000; i++) {
            emit_noise(random, 500);
            emit_more(5);
            gct_flush_soon();
        }
    }
}

static void assert_samples_are_restated(void)
{
    struct followed followed = read_followed(SAVED);
    assert_true(followed.is_restated);
    assert_int_equal(followed.samples->len, SAMPLES);
    free_followed(&followed);
}

static void saves_of_a_busy_host_at_the_smallest_limit(void **state)
{
    (void)state;
    start(OBJECTS(.limit = 128 * KILOBYTE), emit_busily);
    for (int i = 0; i < SAVES; i++) {
        uint64_t emitted_before = shared->emitted;
        shared->is_saving = true;
        sem_post(&shared->go_on);
        save();
        shared->is_saving = false;
        await(&shared->done);
        struct tally tally = tally_trace(SAVED, GCT_ENDING_SAVED);
        assert_true(tally.first_entry > 0 && tally.writers[0].count > 0);
        assert_true(tally.writers[0].end >= emitted_before);
        assert_int_equal(tally.writers[0].names, names_among(tally.writers[0].end));
        assert_samples_are_restated();
    }
    kill_host();
}

static void emit_in_rounds(void)
{
    follow_some_samples();
    for (;;) {
        sem_post(&shared->done);
        await(&shared->go_on);
        for (uint64_t done = 0; done < shared->round_events; done += 1000) {
            emit_more(1000);
            take_snapshot();
        }
        gct_flush();
    }
}

static void run_round(uint64_t events)
{
    shared->round_events = events;
    sem_post(&shared->go_on);
    await(&shared->done);
}

static unsigned reads_until_round;

static int run_round_before_some_read(size_t length)
{
    (void)length;
    if (reads_until_round-- == 0) {
        hooks.read = NULL;
        run_round(shared->round_events);
    }
    return 0;
}

/* Asserts that the reader has the last snapshot whole, and a stretch without gaps up to its end. */
static void assert_true_stretch(gct_reader *reader, uint64_t least_end)
{
    struct events events = {.reader = reader};
    uint64_t end = 0;
    uint64_t objects = 0;
    uint64_t objects_in_last = 0;
    for (const struct gct_event *event; (event = next_event(&events));) {
        struct numbered numbered;
        if (event->entry >= gct_reader_info(reader)->first_entry &&
            read_numbered(event, &numbered)) {
            assert_true(end == 0 || numbered.number == end);
            end = numbered.number + 1;
        }
        objects = event->kind == GCT_EV_snapshot_begin ? 0 : objects;
        objects += event->kind == GCT_EV_snapshot_object;
        objects_in_last = event->kind == GCT_EV_snapshot_end ? objects : objects_in_last;
    }
    assert_true(end >= least_end);
    assert_int_equal(objects_in_last, SNAPSHOT_OBJECTS);
    assert_int_equal(gct_reader_damage_count(reader), 0);
}

/* The recorder reuses a part of the file, or all of it, before each read in turn. */
static void segments_may_be_reused_at_any_step_of_opening(void **state)
{
    (void)state;
    start(OBJECTS(.limit = 256 * KILOBYTE, .heap = GCT_HEAP_REQUEST), emit_in_rounds);
    run_round(RINGFUL);
    unsigned step = 0;
    for (bool was_interrupted = true; was_interrupted; step++) {
        uint64_t emitted_before = shared->emitted;
        shared->round_events = step % 2 ? RINGFUL : RINGFUL / 5;
        reads_until_round = step;
        hooks.read = run_round_before_some_read;
        gct_reader *reader = open_whole_trace(TRACE, GCT_ENDING_RECORDING);
        was_interrupted = hooks.read == NULL && step < 50;
        hooks.read = NULL;
        assert_true_stretch(reader, emitted_before);
        gct_reader_close(reader);
    }
    assert_true(step > 20);
    save();
    kill_host();
    gct_reader *reader = open_whole_trace(SAVED, GCT_ENDING_SAVED);
    assert_true_stretch(reader, shared->emitted);
    gct_reader_close(reader);
    assert_samples_are_restated();
}

/* Each round logs noise until the recorder has reused one more segment. */
static void overrun_limit_in_rounds(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int fd = open(TRACE, O_RDONLY | O_CLOEXEC);
    for (struct gct_preamble preamble = {0};; await(&shared->go_on)) {
        for (uint64_t first = preamble.first_entry; preamble.first_entry == first;) {
            emit_noise(random, 10000);
            gct_emit_heap_size(1);
            gct_flush();
            assert_true(gct_read_preamble(fd, &preamble));
        }
        sem_post(&shared->done);
    }
}

static size_t damage_after_pass(gct_reader *reader)
{
    gct_filter *filter = gct_filter_new();
    gct_filter_add_kind(filter, GCT_EV_heap_size);
    gct_reader_rewind(reader, filter);
    for (struct events events = {.reader = reader}; next_event(&events);)
        continue;
    gct_reader_rewind(reader, NULL);
    gct_filter_free(filter);
    return gct_reader_damage_count(reader);
}

/* The 16 segments have 5 MiB each, so 7 of them hold the oldest 32 MiB. */
static void brief_reading_copies_only_the_oldest_segments(void **state)
{
    (void)state;
    start(OBJECTS(.limit = 80 * KILOBYTE * KILOBYTE), overrun_limit_in_rounds);
    struct gct_error error;
    gct_reader *reader = gct_reader_open_for(GCT_READING_BRIEF, TRACE, NULL, &error);
    assert_non_null(reader);
    for (int i = 0; i < 7; i++)
        run_round(0);
    assert_int_equal(damage_after_pass(reader), 0);
    run_round(0);
    assert_true(damage_after_pass(reader) > 0);
    assert_int_equal(gct_reader_damage(reader, 0)->cause, GCT_ERR_OVERWRITTEN);
    gct_reader_close(reader);
    kill_host();
}

static void emit_and_stop(void)
{
    stall_drain();
    emit_more(100);
    sem_post(&shared->done);
    raise(SIGSTOP);
}

static void a_stopped_host_is_saved_with_its_rings(void **state)
{
    (void)state;
    start(OBJECTS(), emit_and_stop);
    assert_int_equal(waitpid(host, NULL, WUNTRACED), host);
    save();
    assert_complete(TRACE, GCT_ENDING_RECORDING, 0, 0);
    kill_host();
    assert_complete(SAVED, GCT_ENDING_SAVED, 1, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(saves_of_a_busy_host_at_the_smallest_limit),
        SCRATCH_TEST(segments_may_be_reused_at_any_step_of_opening),
        SCRATCH_TEST(brief_reading_copies_only_the_oldest_segments),
        SCRATCH_TEST(a_stopped_host_is_saved_with_its_rings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
