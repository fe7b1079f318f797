/* Tests the tail against a real recorder. The host's drain stops halfway through each write until
 * the test lets it go on, so the test decides what happens between any two reads of the tail. */
#include "container/file_io.h"
#include "read/tail.h"
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <errno.h>
#include <fcntl.h>
#include <gctrail/snapshot.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define KILOBYTE 1024U
#define SNAPSHOT_OBJECTS 600U

static struct control {
    sem_t go;
    sem_t stopped;
    _Atomic bool runs_freely;
    _Atomic uint64_t count; /* how many events the next burst has; 0 ends the host */
} * control;

static pid_t start(const struct gct_config *config, void (*program)(void))
{
    control = shared_memory(sizeof *control);
    sem_init(&control->go, 1, 0);
    sem_init(&control->stopped, 1, 0);
    pid_t host = start_host(config, program);
    await(&control->stopped);
    return host;
}

static void stop_until_told(void)
{
    sem_post(&control->stopped);
    await(&control->go);
}

static void step(void)
{
    sem_post(&control->go);
    await(&control->stopped);
}

static void kill_host(pid_t host)
{
    kill(host, SIGKILL);
    expect_death(host, SIGKILL);
}

static void emit_bursts(void)
{
    uint64_t next = 0;
    for (stop_until_told(); control->count > 0; stop_until_told()) {
        emit_range(0, next, next + control->count);
        next += control->count;
        gct_flush();
    }
}

static void burst(uint64_t count)
{
    control->count = count;
    step();
}

static void end_host(pid_t host)
{
    control->count = 0;
    control->runs_freely = true;
    sem_post(&control->go);
    expect_exit(host);
}

/* All that a tail has handed out. */
struct seen {
    gct_tail *tail;
    const struct gct_trace_info *info;
    uint64_t end_entry;
    uint64_t end_number;
    bool may_skip_numbers;
    uint64_t numbered;
    uint64_t names;
    uint64_t missed;
    uint64_t missed_snapshot_events;
    uint64_t instalments;
};

static struct seen follow(void)
{
    struct gct_error error;
    gct_tail *tail = gct_tail_open(TRACE, NULL, &error);
    assert_non_null(tail);
    return (struct seen){.tail = tail, .info = gct_reader_info(gct_tail_reader(tail))};
}

static void take_event(struct seen *seen, const struct gct_event *event)
{
    struct numbered numbered;
    if (!read_numbered(event, &numbered))
        return;
    if (numbered.number != seen->end_number)
        assert_true(seen->may_skip_numbers && numbered.number > seen->end_number);
    if (event->entry >= seen->info->first_entry)
        seen->may_skip_numbers = false;
    else
        assert_int_equal(event->kind, GCT_EV_type_name);
    seen->end_number = numbered.number + 1;
    seen->numbered++;
    seen->names += event->kind == GCT_EV_type_name;
}

static uint64_t count_events(const struct seen *seen)
{
    struct events events = {.reader = gct_tail_reader(seen->tail)};
    gct_reader_rewind(events.reader, NULL);
    uint64_t count = 0;
    while (next_event(&events))
        count++;
    return count;
}

/* Advances, and fails the test unless each entry is either given or counted as missed. */
static const struct gct_instalment *take(struct seen *seen)
{
    const struct gct_instalment *instalment = gct_tail_advance(seen->tail);
    struct events events = {.reader = gct_tail_reader(seen->tail)};
    assert_int_equal(instalment->first_entry, seen->end_entry);
    seen->may_skip_numbers |= instalment->missed_events > 0;
    uint64_t count = 0;
    for (const struct gct_event *event; (event = next_event(&events)); count++) {
        assert_in_range(event->entry, seen->end_entry, instalment->end_entry - 1);
        seen->end_entry = event->entry + 1;
        take_event(seen, event);
    }
    assert_int_equal(count + instalment->missed_events + instalment->missed_snapshot_events,
                     instalment->end_entry - instalment->first_entry);
    assert_int_equal(count_events(seen), count);
    assert_int_equal(gct_reader_damage_count(events.reader), 0);
    assert_int_equal(seen->info->ending == GCT_ENDING_RECORDING, !instalment->is_last);
    seen->end_entry = instalment->end_entry;
    seen->missed += instalment->missed_events;
    seen->missed_snapshot_events += instalment->missed_snapshot_events;
    seen->instalments += count > 0;
    return instalment;
}

static void take_backlog(struct seen *seen)
{
    while (take(seen)->has_backlog)
        continue;
}

static void take_rest(struct seen *seen)
{
    while (!take(seen)->is_last)
        gct_tail_wait(seen->tail, NULL, -1);
}

static uint64_t reads;

static int count_read(size_t length)
{
    (void)length;
    reads++;
    return 0;
}

static void each_instalment_has_what_is_new(void **state)
{
    (void)state;
    pid_t host = start(OBJECTS(), emit_bursts);
    struct seen seen = follow();
    const struct gct_event_type *copy =
        gct_reader_event_type(gct_tail_reader(seen.tail), GCT_EV_copy);
    assert_true(gct_tail_is_live(seen.tail));
    burst(1);
    take(&seen);
    assert_false(copy->in_trace);
    hooks.read = count_read;
    for (uint64_t i = 1; i <= 200; i++) {
        burst(10);
        reads = 0;
        take(&seen);
        assert_int_equal(seen.numbered, 1 + 10 * i);
        assert_in_range(reads, 1, 80);
        reads = 0;
        assert_true(gct_instalment_is_empty(take(&seen)));
        assert_int_equal(reads, 0);
    }
    hooks.read = NULL;
    assert_true(copy->in_trace);

    /* Closing replaces the file with a compact copy. */
    burst(5);
    end_host(host);
    take_rest(&seen);
    assert_int_equal(seen.numbered, 2006);
    assert_int_equal(seen.info->ending, GCT_ENDING_CLOSED);
    gct_tail_close(seen.tail);

    seen = follow();
    assert_false(gct_tail_is_live(seen.tail));
    assert_true(gct_tail_advance(seen.tail)->is_last);
    assert_int_equal(count_events(&seen), tally_trace(TRACE, GCT_ENDING_CLOSED).waits + 2006 +
                                              count_of_kind(TRACE, GCT_EV_thread_name));
    gct_tail_close(seen.tail);
}

static void a_large_backlog_comes_in_many_instalments(void **state)
{
    (void)state;
    const uint64_t limits[] = {0, 64 * KILOBYTE * KILOBYTE};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        pid_t host = start(OBJECTS(.limit = limits[i]), emit_bursts);
        burst(1500000);
        struct seen seen = follow();
        take_backlog(&seen);
        assert_int_equal(seen.numbered, 1500000);
        assert_in_range(seen.instalments, 3, 100);
        gct_tail_close(seen.tail);
        kill_host(host);
    }
}

static uint64_t bytes_read;

static int count_bytes(size_t length)
{
    bytes_read += length;
    return 0;
}

/* A tail always reads the blocks that hold CPU samples, so this leaves those out. */
static void emit_all_but_cpu_samples(void)
{
    for (uint64_t number = 0; number < 256000; number++)
        if (number % 64 != 33)
            emit_numbered(0, number);
    gct_flush();
    stop_until_told();
}

static void blocks_that_nobody_wants_are_not_read(void **state)
{
    (void)state;
    pid_t host = start(OBJECTS(.limit = 64 * KILOBYTE * KILOBYTE), emit_all_but_cpu_samples);
    struct seen seen = follow();
    gct_filter *filter = gct_filter_new();
    gct_filter_add_kind(filter, GCT_EV_heap_size);
    gct_tail_want(seen.tail, filter);
    gct_filter_free(filter);
    hooks.read = count_bytes;
    assert_false(gct_tail_advance(seen.tail)->has_backlog);
    struct events events = {.reader = gct_tail_reader(seen.tail)};
    uint64_t counts[GCT_KIND_LIMIT] = {0};
    for (const struct gct_event *event; (event = next_event(&events));)
        counts[event->kind]++;
    hooks.read = NULL;
    assert_int_equal(counts[GCT_EV_heap_size], 1000);
    assert_int_equal(counts[GCT_EV_type_name], 250);
    assert_int_equal(gct_reader_damage_count(events.reader), 0);
    assert_in_range(bytes_read, 1, seen.info->block_bytes / 4);
    gct_tail_close(seen.tail);
    kill_host(host);
}

static void an_overtaken_tail_states_the_gap_and_keeps_its_instalment(void **state)
{
    (void)state;
    pid_t host = start(OBJECTS(.limit = 128 * KILOBYTE), emit_bursts);
    struct seen seen = follow();
    burst(2000);
    take(&seen);
    uint64_t count = count_events(&seen);
    burst(200000);
    assert_int_equal(count_events(&seen), count);
    assert_int_equal(seen.info->first_entry, 0);

    take_backlog(&seen);
    assert_in_range(seen.missed, 100000, 200000);
    assert_int_equal(seen.names, names_among(202000));
    assert_int_equal(seen.end_number, 202000);
    gct_reader *whole = open_trace(TRACE);
    assert_int_equal(seen.info->first_entry, gct_reader_info(whole)->first_entry);
    assert_int_equal(seen.info->start_ns, gct_reader_info(whole)->start_ns);
    gct_reader_close(whole);
    gct_tail_close(seen.tail);
    kill_host(host);
}

static int reuse_every_segment(size_t length)
{
    (void)length;
    hooks.read = NULL;
    burst(100000);
    return 0;
}

/* The hook does not see the read of the preamble, so it runs just after that. */
static void a_segment_that_is_reused_right_after_the_preamble_is_no_damage(void **state)
{
    (void)state;
    pid_t host = start(OBJECTS(.limit = 128 * KILOBYTE), emit_bursts);
    struct seen seen = follow();
    burst(1);
    hooks.read = reuse_every_segment;
    take_backlog(&seen);
    assert_int_equal(seen.end_number, 100001);
    assert_true(seen.missed > 0);
    gct_tail_close(seen.tail);
    kill_host(host);
}

static int write_half_and_stop(int fd, const void *bytes, size_t length, uint64_t offset)
{
    if (control->runs_freely)
        return 0;
    /* A kill cannot split a commit. */
    if (offset > 0)
        assert_int_equal(pwrite(fd, bytes, length / 2, (off_t)offset), length / 2);
    stop_until_told();
    return 0;
}

static void emit_snapshot(GRand *random)
{
    gct_snapshot_begin();
    for (uint64_t i = 0; i < SNAPSHOT_OBJECTS; i++) {
        uint64_t address = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        gct_emit(GCT_EV_snapshot_object,
                 (const gct_value[]){gct_u64(address), gct_u64(0), gct_u64(i)}, 3);
    }
    gct_snapshot_end(SNAPSHOT_OBJECTS, 0, 0);
}

static void emit_in_steps(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    bool takes_snapshots = gct_config_in_force()->heap != GCT_HEAP_OFF;
    hooks.write = write_half_and_stop;
    for (uint64_t next = 0; !control->runs_freely; next += 500) {
        emit_range(0, next, next + 500);
        if (takes_snapshots)
            emit_snapshot(random);
    }
}

static GRand *chance;

/* Now and then the recorder gets far enough to reuse the segment that is being copied. */
static int let_recorder_run(size_t length)
{
    (void)length;
    int32_t roll = g_rand_int_range(chance, 0, 300);
    for (int32_t steps = roll == 0 ? 60 : roll < 15 ? 1 : 0; steps > 0; steps--)
        step();
    return 0;
}

static uint64_t entries_in_trace(enum gct_ending ending)
{
    struct events events = {.reader = open_whole_trace(TRACE, ending)};
    uint64_t end = 0;
    for (const struct gct_event *event; (event = next_event(&events));)
        end = event->entry + 1;
    gct_reader_close(events.reader);
    return end;
}

static void race_with(const struct gct_config *config, enum gct_ending ending)
{
    pid_t host = start(config, emit_in_steps);
    struct seen seen = follow();
    hooks.read = let_recorder_run;
    for (int round = 0; round < 12 || (config->limit > 0 && seen.missed == 0); round++) {
        take(&seen);
        for (int32_t steps = g_rand_int_range(chance, 0, 12); steps > 0; steps--)
            step();
    }
    hooks.read = NULL;
    if (ending == GCT_ENDING_KILLED)
        kill_host(host);
    else
        end_host(host);
    take_rest(&seen);
    assert_int_equal(seen.info->ending, ending);
    assert_int_equal(seen.end_entry, entries_in_trace(ending));
    assert_int_equal(seen.names, names_among(seen.end_number));
    assert_true(config->limit > 0 || seen.numbered == seen.end_number);
    assert_true(config->heap != GCT_HEAP_OFF || seen.missed_snapshot_events == 0);
    gct_tail_close(seen.tail);
}

static void no_race_with_the_recorder_tears_repeats_or_hides_an_event(void **state)
{
    (void)state;
    chance = seeded_random();
    for (int run = 0; run < 4; run++) {
        enum gct_ending ending = run % 2 ? GCT_ENDING_CLOSED : GCT_ENDING_KILLED;
        race_with(OBJECTS(.limit = 128 * KILOBYTE), ending);
        race_with(OBJECTS(.limit = 256 * KILOBYTE, .heap = GCT_HEAP_REQUEST), ending);
    }
    race_with(OBJECTS(), GCT_ENDING_KILLED);
    g_rand_free(chance);
}

static void emit_without_drain(void)
{
    stall_drain();
    emit_range(0, 0, 1000);
    stop_until_told();
}

static void the_rings_of_a_killed_process_come_last(void **state)
{
    (void)state;
    pid_t host = start(OBJECTS(), emit_without_drain);
    struct seen seen = follow();
    take(&seen);
    assert_int_equal(seen.numbered, 0);
    kill_host(host);
    take_rest(&seen);
    assert_int_equal(seen.numbered, 1000);
    assert_int_equal(seen.info->ending, GCT_ENDING_KILLED);
    gct_tail_close(seen.tail);
}

static int fail_to_write_blocks(int fd, const void *bytes, size_t length, uint64_t offset)
{
    (void)fd, (void)bytes, (void)length;
    return offset > 0 ? EIO : 0;
}

static void emit_and_fail(void)
{
    assert_non_null(freopen("/dev/null", "w", stderr));
    stall_drain();
    emit_range(0, 0, 1000);
    stop_until_told();
    hooks.write = fail_to_write_blocks;
    release_drain();
    gct_flush();
    stop_until_told();
}

static void a_failed_recording_ends_while_its_program_runs_on(void **state)
{
    (void)state;
    pid_t host = start(OBJECTS(), emit_and_fail);
    struct seen seen = follow();
    step();
    take_rest(&seen);
    assert_int_equal(seen.info->ending, GCT_ENDING_FAILED);
    assert_int_equal(seen.info->failure_errno, EIO);
    assert_int_equal(seen.numbered, 1000);
    gct_tail_close(seen.tail);
    kill_host(host);
}

static void emit_others(void)
{
    emit_range(1, 500, 600);
}

static void a_tail_keeps_to_its_file_when_the_path_changes(void **state)
{
    (void)state;
    pid_t host = start(OBJECTS(), emit_bursts);
    struct seen seen = follow();
    burst(100);
    assert_int_equal(unlink(TRACE), 0);
    run_host(OBJECTS(), emit_others);
    burst(100);
    end_host(host);
    take_rest(&seen);
    assert_int_equal(seen.numbered, 200);
    assert_int_equal(seen.info->ending, GCT_ENDING_CLOSED);
    gct_tail_close(seen.tail);
}

static void assert_only_damage(const struct seen *seen, enum gct_cause cause, uint64_t offset)
{
    const gct_reader *reader = gct_tail_reader(seen->tail);
    assert_int_equal(gct_reader_damage_count(reader), 1);
    assert_int_equal(gct_reader_damage(reader, 0)->cause, cause);
    assert_int_equal(gct_reader_damage(reader, 0)->offset, offset);
}

static void overwrite(const void *bytes, size_t length, uint64_t offset)
{
    int fd = open(TRACE, O_WRONLY | O_CLOEXEC);
    assert_int_equal(pwrite(fd, bytes, length, (off_t)offset), length);
    close(fd);
}

static void a_truncated_or_overwritten_file_ends_the_tail_as_damaged(void **state)
{
    (void)state;
    run_host(OBJECTS(), emit_others);
    g_autofree char *other = NULL;
    gsize length = 0;
    assert_true(g_file_get_contents(TRACE, &other, &length, NULL));
    for (int truncates = 0; truncates < 2; truncates++) {
        pid_t host = start(OBJECTS(), emit_bursts);
        struct seen seen = follow();
        burst(100);
        take(&seen);
        kill_host(host);
        if (truncates)
            assert_int_equal(truncate(TRACE, 100), 0);
        else
            overwrite(other, length, 0);
        const struct gct_instalment *instalment = gct_tail_advance(seen.tail);
        assert_true(instalment->is_last && gct_instalment_is_empty(instalment));
        assert_int_equal(count_events(&seen), 0);
        assert_int_equal(seen.info->ending, GCT_ENDING_UNKNOWN);
        assert_only_damage(&seen, truncates ? GCT_ERR_TRUNCATED : GCT_ERR_HEADER,
                           truncates ? 100 : 0);
        gct_tail_close(seen.tail);
    }
}

static void real_damage_in_a_segment_is_no_gap(void **state)
{
    (void)state;
    const struct {
        uint64_t at;
        enum gct_cause cause;
    } faults[] = {{8, GCT_ERR_NO_BLOCK}, {sizeof(struct gct_chunk), GCT_ERR_CHECKSUM}};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        pid_t host = start(OBJECTS(.limit = 1024 * KILOBYTE), emit_bursts);
        struct seen seen = follow();
        burst(1);
        burst(4);
        int fd = open(TRACE, O_RDONLY | O_CLOEXEC);
        struct gct_preamble preamble;
        assert_true(gct_read_preamble(fd, &preamble));
        close(fd);
        overwrite("damage", 6, preamble.segments[0].offset + faults[i].at);
        const struct gct_instalment *instalment = gct_tail_advance(seen.tail);
        assert_int_equal(instalment->missed_events + instalment->missed_snapshot_events, 0);
        assert_int_equal(count_events(&seen), instalment->end_entry - 1);
        assert_only_damage(&seen, faults[i].cause, preamble.segments[0].offset);
        gct_tail_close(seen.tail);
        kill_host(host);
    }
}

static sem_t dozing;

/* A drain that means to sleep for long never wakes by itself. */
static uint64_t forbid_long_sleeps(uint64_t timeout_ns)
{
    if (timeout_ns <= 250000000)
        return timeout_ns;
    sem_post(&dozing);
    return UINT64_MAX;
}

static void (*emit_lone_event)(unsigned writer, uint64_t number);
static const char *own_trace;

static void emit_after_a_quiet_time(void)
{
    sem_init(&dozing, 0, 0);
    gct_thread_attach();
    hooks.drain_sleep = forbid_long_sleeps;
    await(&dozing);
    emit_lone_event(0, 100);
    while (count_of_kind(own_trace, GCT_EV_heap_size) == 0)
        g_usleep(10000);
}

static void a_lone_event_is_committed_after_a_short_sleep(void **state)
{
    (void)state;
    emit_lone_event = emit_numbered;
    own_trace = "thread.gct";
    pid_t host = start_host(OBJECTS(.output = own_trace), emit_after_a_quiet_time);
    emit_lone_event = signal_numbered;
    own_trace = "handler.gct";
    run_host(OBJECTS(.output = own_trace), emit_after_a_quiet_time);
    expect_exit(host);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(each_instalment_has_what_is_new),
        SCRATCH_TEST(a_large_backlog_comes_in_many_instalments),
        SCRATCH_TEST(blocks_that_nobody_wants_are_not_read),
        SCRATCH_TEST(an_overtaken_tail_states_the_gap_and_keeps_its_instalment),
        SCRATCH_TEST(a_segment_that_is_reused_right_after_the_preamble_is_no_damage),
        SCRATCH_TEST(no_race_with_the_recorder_tears_repeats_or_hides_an_event),
        SCRATCH_TEST(the_rings_of_a_killed_process_come_last),
        SCRATCH_TEST(a_failed_recording_ends_while_its_program_runs_on),
        SCRATCH_TEST(a_tail_keeps_to_its_file_when_the_path_changes),
        SCRATCH_TEST(a_truncated_or_overwritten_file_ends_the_tail_as_damaged),
        SCRATCH_TEST(real_damage_in_a_segment_is_no_gap),
        SCRATCH_TEST(a_lone_event_is_committed_after_a_short_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
