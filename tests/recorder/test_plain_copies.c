/* Tests copies that other programs make of a running recording. Most tests play the copier
 * themselves, and let the host run only between two of their reads, so every race is certain. */
#include "container/file_io.h"
#include "container/life_mark.h"
#include "recorder/numbered.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define COPY "copy.gct"
#define KILOBYTE 1024U
#define TO_THE_END UINT64_MAX
#define UNDRAINED_EVENTS 5U

static struct shared {
    sem_t go_on;
    sem_t done;
    _Atomic uint64_t round_events; /* 0 ends the host */
    _Atomic bool must_end;
} * shared;

static pid_t host;

/* Writers other than 0 are threads that come and go. */
static unsigned rounds;

static void emit_briefly(unsigned unused)
{
    (void)unused;
    emit_range(1 + rounds, 0, 50);
}

/* Each round ends with events that the drain has not been asked to take. */
static void emit_in_rounds(void)
{
    for (uint64_t emitted = 0;; rounds++) {
        sem_post(&shared->done);
        await(&shared->go_on);
        if (shared->round_events == 0)
            return;
        if (1 + rounds < MAX_WRITERS)
            run_writers(1, emit_briefly);
        emit_range(0, emitted, emitted + shared->round_events);
        emitted += shared->round_events;
        gct_flush();
        emit_range(0, emitted, emitted + UNDRAINED_EVENTS);
        emitted += UNDRAINED_EVENTS;
    }
}

static void start(uint64_t limit, void (*program)(void))
{
    shared = shared_memory(sizeof *shared);
    sem_init(&shared->go_on, 1, 0);
    sem_init(&shared->done, 1, 0);
    host = start_host(OBJECTS(.limit = limit), program);
    await(&shared->done);
}

static void run_round(uint64_t events)
{
    shared->round_events = events;
    sem_post(&shared->go_on);
    await(&shared->done);
}

static void finish(void)
{
    shared->round_events = 0;
    shared->must_end = true;
    sem_post(&shared->go_on);
    expect_exit(host);
}

static uint64_t size_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return (uint64_t)status.st_size;
}

static struct gct_preamble preamble_of(const char *path)
{
    int fd = open(path, O_RDONLY);
    struct gct_preamble preamble;
    assert_true(gct_read_preamble(fd, &preamble));
    close(fd);
    return preamble;
}

/* Continues the copy up to `end`, or starts it if the file is not there. */
static void copy_up_to(const char *path, uint64_t end)
{
    int from = open(TRACE, O_RDONLY);
    int to = open(path, O_WRONLY | O_CREAT, 0600);
    uint64_t start = size_of(path);
    size_t length = (size_t)(MIN(end, size_of(TRACE)) - start);
    g_autofree uint8_t *bytes = g_malloc(length);
    assert_int_equal(gct_read_at(from, bytes, length, start), 0);
    assert_int_equal(gct_write_at(to, bytes, length, start), 0);
    close(from);
    close(to);
}

static char *copy_name(size_t index)
{
    return g_strdup_printf("copy-%zu.gct", index);
}

/* Returns an array with, for each entry, a digest of the events up to it. */
static GArray *digests_of(const char *path, enum gct_ending ending)
{
    GArray *digests = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct events events = {.reader = open_whole_trace(path, ending)};
    uint64_t digest = 0;
    for (const struct gct_event *event; (event = next_event(&events));) {
        /* This also checks all the fields of a numbered event. */
        struct numbered numbered = {0};
        read_numbered(event, &numbered);
        const uint64_t words[] = {event->entry,  event->kind,     event->time_ns,
                                  event->thread, numbered.writer, numbered.number};
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            digest = (digest ^ words[i]) * 0x100000001b3ULL;
        g_array_append_val(digests, digest);
    }
    assert_int_equal(gct_reader_damage_count(events.reader), 0);
    gct_reader_close(events.reader);
    return digests;
}

/* The host must have finished. Each copy must have at least `least_events`. */
static void assert_copies_are_prefixes(size_t count, uint64_t least_events)
{
    g_autoptr(GArray) whole = digests_of(TRACE, GCT_ENDING_CLOSED);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = copy_name(i);
        g_autoptr(GArray) part = digests_of(path, GCT_ENDING_COPIED);
        assert_in_range(part->len, least_events, whole->len);
        assert_memory_equal(part->data, whole->data, part->len * sizeof(uint64_t));
    }
}

static uint64_t offset_of_life_mark(void)
{
    g_autofree char *bytes = NULL;
    gsize length = 0;
    assert_true(g_file_get_contents(TRACE, &bytes, &length, NULL));
    const char *mark = memmem(bytes, length, "gct-life", 8);
    assert_non_null(mark);
    return (uint64_t)(mark - bytes);
}

static void a_copy_may_be_held_up_anywhere(void **state)
{
    (void)state;
    start(0, emit_in_rounds);
    run_round(1000);
    uint64_t states = offset_of_life_mark() + sizeof(struct gct_life_mark);
    /* These tear either preamble, part the two, and part the rings from the preambles, a head from
     * its checkpoints, and the states from the words. */
    const uint64_t stops[] = {100,    360,        512,          720,
                              states, states + 8, states + 512, states + 500 * KILOBYTE};
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
        g_autofree char *path = copy_name(count++);
        copy_up_to(path, stops[i]);
    }
    g_autofree char *twice_torn = copy_name(count++);
    copy_up_to(twice_torn, 100);
    run_round(1000);
    copy_up_to(twice_torn, 460);
    run_round(2 * RINGFUL);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = copy_name(i);
        copy_up_to(path, TO_THE_END);
    }
    finish();
    assert_copies_are_prefixes(count, 1000);
}

static void a_copy_may_have_its_size_fixed_first(void **state)
{
    (void)state;
    start(0, emit_in_rounds);
    run_round(1000);
    uint64_t earliest_size = size_of(TRACE);
    run_round(3000);
    run_round(3000);
    /* The file has had every size: after each block of a commit, and inside headers and payloads.
     */
    int fd = open(TRACE, O_RDONLY);
    const struct gct_preamble preamble = preamble_of(TRACE);
    size_t count = 0;
    struct gct_chunk chunk;
    for (uint64_t at = GCT_FIRST_CHUNK_OFFSET; at < preamble.length;
         at += sizeof chunk + chunk.length) {
        assert_int_equal(gct_read_at(fd, &chunk, sizeof chunk, at), 0);
        for (uint64_t into = 0; at >= earliest_size && into <= 100; into += 50) {
            g_autofree char *path = copy_name(count++);
            copy_up_to(path, at + into);
        }
    }
    close(fd);
    finish();
    assert_true(count >= 15);
    assert_copies_are_prefixes(count, 1000);
}

static void emit_steadily(unsigned writer)
{
    for (uint64_t number = 0; !shared->must_end && number < 4 * RINGFUL; number++) {
        emit_numbered(writer, number);
        if (number % 100 == 0) {
            gct_flush_soon();
            usleep(500);
        }
    }
}

static void emit_on_several_threads(void)
{
    emit_range(MAX_WRITERS - 1, 0, 1000);
    gct_flush();
    sem_post(&shared->done);
    run_writers(2, emit_steadily);
    await(&shared->go_on);
}

static void real_programs_copy_a_prefix(void **state)
{
    (void)state;
    static const char *const copiers[] = {"cp " TRACE " $0",
                                          "cp --sparse=always " TRACE " $0",
                                          "cat " TRACE " | cat >$0",
                                          "gzip -1 <" TRACE " >$0",
                                          "dd bs=64K if=" TRACE " of=$0",
                                          "tar c " TRACE " | tar xO >$0"};
    start(0, emit_on_several_threads);
    size_t count = 5 * G_N_ELEMENTS(copiers);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = copy_name(i);
        const char *command[] = {"sh", "-c", copiers[i % G_N_ELEMENTS(copiers)], path, NULL};
        /* tar and gzip warn that the file has changed. */
        assert_true(g_spawn_sync(NULL, (char **)(uintptr_t)command, NULL,
                                 G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL,
                                 NULL, NULL, NULL));
    }
    finish();
    assert_copies_are_prefixes(count, 1000);
}

static void kill_host(void)
{
    kill(host, SIGKILL);
    expect_death(host, SIGKILL);
}

/* The drain's thread is replaced around unshare. */
static void unshare_and_emit(void)
{
    gct_thread_attach();
    assert_int_equal(gct_unshare(CLONE_VM), 0);
    emit_in_rounds();
}

static void assert_kill_differs_from_copy(void (*program)(void))
{
    start(0, program);
    run_round(1000);
    copy_up_to("early.gct", TO_THE_END);
    kill_host();
    copy_up_to(COPY, TO_THE_END);
    assert_true(tally_trace("early.gct", GCT_ENDING_COPIED).writers[0].end >= 1000);
    assert_int_equal(tally_trace(COPY, GCT_ENDING_KILLED).writers[0].end, 1000 + UNDRAINED_EVENTS);
}

static void a_copy_of_a_killed_trace_has_every_event(void **state)
{
    (void)state;
    assert_kill_differs_from_copy(emit_in_rounds);
}

static void a_new_drain_takes_over_the_life_mark(void **state)
{
    (void)state;
    need_unshare();
    assert_kill_differs_from_copy(unshare_and_emit);
}

static void overwrite(const char *path, uint64_t offset, uint32_t value)
{
    int fd = open(path, O_WRONLY);
    assert_int_equal(gct_write_at(fd, &value, sizeof value, offset), 0);
    close(fd);
}

static void the_original_is_no_copy_even_if_the_machine_stopped(void **state)
{
    (void)state;
    start(0, emit_in_rounds);
    run_round(1000);
    kill_host();
    overwrite(TRACE, offset_of_life_mark() + offsetof(struct gct_life_mark, owner), 1234);
    int fd = open(TRACE, O_RDONLY);
    bool has_identity = gct_identify_file(fd).generation != 0;
    close(fd);
    enum gct_ending ending = has_identity ? GCT_ENDING_KILLED : GCT_ENDING_COPIED;
    assert_true(tally_trace(TRACE, ending).writers[0].end >= 1000);
}

static enum gct_cause first_damage(const char *path)
{
    gct_reader *reader = open_trace(path);
    assert_int_not_equal(gct_reader_damage_count(reader), 0);
    enum gct_cause cause = gct_reader_damage(reader, 0)->cause;
    gct_reader_close(reader);
    return cause;
}

static void real_damage_in_a_copy_is_reported(void **state)
{
    (void)state;
    start(0, emit_in_rounds);
    run_round(1000);
    run_round(1000);
    copy_up_to(COPY, TO_THE_END);
    finish();
    int fd = open(COPY, O_RDONLY);
    struct gct_chunk chunk;
    uint64_t at = GCT_FIRST_CHUNK_OFFSET;
    while (gct_read_at(fd, &chunk, sizeof chunk, at) == 0 && chunk.type != GCT_STREAM_BULK)
        at += sizeof chunk + chunk.length;
    close(fd);
    overwrite(COPY, at + sizeof chunk, 0xdeadbeef);
    assert_int_equal(first_damage(COPY), GCT_ERR_CHECKSUM);
    overwrite(COPY, at, 0);
    assert_int_equal(truncate(COPY, (off_t)size_of(COPY) - 1), 0);
    assert_int_equal(first_damage(COPY), GCT_ERR_NO_BLOCK);
}

static void run_until_removed(uint64_t entry)
{
    while (preamble_of(TRACE).first_entry <= entry)
        run_round(5000);
}

static void a_limited_copy_keeps_what_was_not_reused(void **state)
{
    (void)state;
    start(256 * KILOBYTE, emit_in_rounds);
    run_until_removed(0);
    /* With its drain stopped, the host cannot commit while the preambles are read. */
    kill(host, SIGSTOP);
    assert_int_equal(waitpid(host, NULL, WUNTRACED), host);
    copy_up_to(COPY, GCT_FIRST_CHUNK_OFFSET);
    copy_up_to("late.gct", GCT_FIRST_CHUNK_OFFSET);
    kill(host, SIGCONT);
    const struct gct_preamble copied = preamble_of(COPY);
    run_until_removed(copied.first_entry);
    copy_up_to(COPY, TO_THE_END);
    run_until_removed(copied.entries);
    copy_up_to("late.gct", TO_THE_END);
    finish();

    struct tally tally = tally_trace(COPY, GCT_ENDING_COPIED);
    assert_in_range(tally.first_entry, copied.first_entry + 1, copied.entries - 1);
    assert_true(tally.writers[0].count > (copied.entries - copied.first_entry) / 4);
    assert_int_equal(first_damage("late.gct"), GCT_ERR_OVERWRITTEN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_copy_may_be_held_up_anywhere),
        SCRATCH_TEST(a_copy_may_have_its_size_fixed_first),
        SCRATCH_TEST(real_programs_copy_a_prefix),
        SCRATCH_TEST(a_copy_of_a_killed_trace_has_every_event),
        SCRATCH_TEST(a_new_drain_takes_over_the_life_mark),
        SCRATCH_TEST(the_original_is_no_copy_even_if_the_machine_stopped),
        SCRATCH_TEST(real_damage_in_a_copy_is_reported),
        SCRATCH_TEST(a_limited_copy_keeps_what_was_not_reused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
