/* Tests the ways in which a trace can arrive: compressed, in several members, or through a pipe. It
 * also tests input that cannot be read. */
#include "anatomy.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum method { GZIP, ZSTD, METHODS };

/* Appends one member. A zstd frame gets a checksum, as from the zstd command. */
static void add_member(GByteArray *to, enum method method, uint8_t *bytes, size_t length)
{
    size_t room = 2 * length + 100;
    g_autofree uint8_t *packed = g_malloc(room);
    size_t used = 0;
    if (method == ZSTD) {
        ZSTD_CCtx *context = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        used = ZSTD_compress2(context, packed, room, bytes, length);
        ZSTD_freeCCtx(context);
    } else {
        z_stream stream = {.avail_in = (uInt)length, .next_out = packed, .avail_out = (uInt)room};
        stream.next_in = bytes;
        deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
        assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
        used = stream.total_out;
        deflateEnd(&stream);
    }
    assert_in_range(used, 1, room);
    g_byte_array_append(to, packed, (guint)used);
}

static GByteArray *pack(enum method method, const GByteArray *plain)
{
    GByteArray *packed = g_byte_array_new();
    add_member(packed, method, plain->data, plain->len);
    return packed;
}

struct feed {
    const GByteArray *bytes;
    int fd;
    GRand *random;
};

/* The pipe is in packet mode, so each of these writes is one short read. */
static void *feed_pipe(void *argument)
{
    struct feed *feed = argument;
    for (size_t done = 0; done < feed->bytes->len;) {
        size_t piece = done < 16 ? 1 : 1 + random_below(feed->random, 3000);
        ssize_t put =
            write(feed->fd, feed->bytes->data + done, MIN(piece, feed->bytes->len - done));
        if (put < 0)
            break;
        done += (size_t)put;
    }
    close(feed->fd);
    return NULL;
}

static struct outcome *read_piped(const GByteArray *bytes, GRand *random)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_DIRECT), 0);
    int saved = dup(STDIN_FILENO);
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    struct feed feed = {bytes, ends[1], random};
    GThread *feeder = g_thread_new("feeder", feed_pipe, &feed);
    struct outcome *outcome = read_path("-");
    dup2(saved, STDIN_FILENO);
    close(saved);
    g_thread_join(feeder);
    return outcome;
}

static void assert_reads_whole(const struct specimen *specimen, const GByteArray *bytes,
                               GRand *random)
{
    for (int piped = 0; piped < 2; piped++) {
        g_autoptr(outcome_t) got =
            piped ? read_piped(bytes, random) : read_bytes(bytes->data, bytes->len);
        assert_undamaged(got);
        assert_same_events(got, specimen->whole);
        assert_int_equal(got->info.ending, specimen->whole->info.ending);
        assert_int_equal(got->info.file_bytes, specimen->file->len);
    }
}

static GByteArray *pack_in_members(enum method method, const GByteArray *plain, GRand *random)
{
    GByteArray *packed = g_byte_array_new();
    static const guint8 skippable_frame[] = {0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 0};
    if (method == ZSTD)
        g_byte_array_append(packed, skippable_frame, sizeof skippable_frame);
    /* The first member is empty, the second splits the magic bytes, and the third ends just as the
     * reader's buffer fills. */
    const size_t first_sizes[] = {0, 3, (128 << 10) - 3};
    for (size_t done = 0, i = 0; done < plain->len; i++) {
        size_t size = i < G_N_ELEMENTS(first_sizes) ? first_sizes[i] : random_below(random, 400000);
        size = MIN(size, plain->len - done);
        add_member(packed, method, plain->data + done, size);
        done += size;
    }
    return packed;
}

static void every_route_gives_the_same_events(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    const struct workload *workloads[] = {&closed_workload, &killed_workload, &limited_workload};
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++) {
        struct specimen specimen = make_specimen(workloads[i]);
        assert_reads_whole(&specimen, specimen.file, random);
        for (enum method method = 0; method < METHODS; method++) {
            g_autoptr(GByteArray) one = pack(method, specimen.file);
            assert_reads_whole(&specimen, one, random);
            g_autoptr(GByteArray) many = pack_in_members(method, specimen.file, random);
            assert_reads_whole(&specimen, many, random);
        }
        clear_specimen(&specimen);
    }
}

static void a_cut_stream_reads_as_a_cut_file(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    struct specimen specimen = make_specimen(&closed_workload);
    const GByteArray *plain = specimen.file;
    for (enum method method = 0; method < METHODS; method++) {
        g_autoptr(GByteArray) packed = g_byte_array_new();
        for (size_t done = 0; done < plain->len; done += 500)
            add_member(packed, method, plain->data + done, MIN(500, plain->len - done));
        size_t with_events = 0;
        for (size_t cut = 4; cut < packed->len; cut += 1 + random_below(random, 60)) {
            g_autoptr(outcome_t) got = read_bytes(packed->data, cut);
            const struct gct_error *fault = got->error.cause ? &got->error : DAMAGE_AT(got, 0);
            assert_int_equal(got->damage->len, got->error.cause ? 0 : 1);
            /* Only a cut between two members leaves a whole stream. */
            if (fault->cause != GCT_ERR_TRUNCATED || fault->offset % 500 != 0)
                assert_int_equal(fault->cause, GCT_ERR_COMPRESSION);
            g_autoptr(outcome_t) wanted = read_bytes(plain->data, fault->offset);
            assert_same_events(got, wanted);
            with_events += got->events->len > 0;
        }
        assert_true(with_events > 10);
    }
    clear_specimen(&specimen);
}

static void a_bad_ending_loses_no_event(void **state)
{
    (void)state;
    struct specimen specimen = make_specimen(&closed_workload);
    for (enum method method = 0; method < METHODS; method++) {
        g_autoptr(GByteArray) packed = pack(method, specimen.file);
        size_t length = packed->len;
        g_byte_array_append(packed, (const guint8 *)"garbage", 7);
        g_autoptr(outcome_t) longer = read_bytes(packed->data, packed->len);
        g_autoptr(outcome_t) shorter = read_bytes(packed->data, length - 1);
        packed->data[length - 1] ^= 1;
        g_autoptr(outcome_t) flipped = read_bytes(packed->data, length);
        const struct outcome *outcomes[] = {longer, shorter, flipped};
        for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
            assert_only_damage(outcomes[i], GCT_ERR_COMPRESSION, specimen.file->len);
            assert_same_events(outcomes[i], specimen.whole);
        }
    }
    clear_specimen(&specimen);
}

static void flips_in_a_stream_give_no_wrong_event(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    struct specimen specimen = make_specimen(&closed_workload);
    for (int i = 0; i < 200; i++) {
        g_autoptr(GByteArray) packed = pack(i % METHODS, specimen.file);
        packed->data[random_below(random, packed->len)] ^= (uint8_t)(1U << random_below(random, 8));
        g_autoptr(outcome_t) got = read_bytes(packed->data, packed->len);
        if (got->error.cause == GCT_OK && got->damage->len == 0)
            assert_same_events(got, specimen.whole);
        for (guint j = 0; j < got->events->len; j++) {
            struct kept *event = EVENT_AT(got, j);
            event->flags &= (uint16_t)~GCT_EVENT_AFTER_GAP;
            assert_true(event->entry < specimen.whole->events->len);
            assert_memory_equal(event, EVENT_AT(specimen.whole, event->entry), sizeof *event);
        }
    }
    clear_specimen(&specimen);
}

/* The test uses zeros because they take no disk space in the reader's temporary copy. */
static void expansion_is_limited(void **state)
{
    (void)state;
    const size_t member_bytes = 16 << 20;
    g_autofree uint8_t *zeros = g_malloc0(member_bytes);
    g_autoptr(GByteArray) member = g_byte_array_new();
    add_member(member, ZSTD, zeros, member_bytes);
    g_autoptr(GByteArray) packed = g_byte_array_new();
    uint64_t magic = GCT_FILE_MAGIC;
    add_member(packed, ZSTD, (uint8_t *)&magic, sizeof magic);
    for (int i = 0; i < 300; i++)
        g_byte_array_append(packed, member->data, member->len);
    g_autoptr(outcome_t) got = read_bytes(packed->data, packed->len);
    assert_int_equal(got->error.cause, GCT_ERR_TOO_LARGE);
    const uint64_t allowed = (4ULL << 30) + (256 << 20);
    assert_in_range(got->error.offset, allowed, allowed + 1002ULL * packed->len);
}

static void assert_refused(const GByteArray *bytes, GRand *random, enum gct_cause cause)
{
    g_autoptr(outcome_t) file = read_bytes(bytes->data, bytes->len);
    assert_int_equal(file->error.cause, cause);
    g_autoptr(outcome_t) piped = read_piped(bytes, random);
    assert_int_equal(piped->error.cause, cause);
    for (enum method method = 0; method < METHODS; method++) {
        g_autoptr(GByteArray) packed = pack(method, bytes);
        g_autoptr(outcome_t) got = read_bytes(packed->data, packed->len);
        assert_int_equal(got->error.cause, cause);
    }
}

static void empty_and_random_files(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    g_autoptr(GByteArray) bytes = g_byte_array_sized_new(1);
    assert_refused(bytes, random, GCT_ERR_EMPTY);
    for (size_t length = 8; length < 300000; length *= 3) {
        while (bytes->len < length)
            g_byte_array_append(bytes, &(guint8){(guint8)g_rand_int(random)}, 1);
        assert_refused(bytes, random, GCT_ERR_NOT_A_TRACE);
    }
    const struct gct_preamble start = {GCT_FILE_MAGIC, GCT_FORMAT_VERSION};
    memcpy(bytes->data, &start, offsetof(struct gct_preamble, state));
    assert_refused(bytes, random, GCT_ERR_HEADER);
}

static void paths_that_hold_no_trace(void **state)
{
    (void)state;
    g_autoptr(outcome_t) missing = read_path("missing");
    assert_int_equal(missing->error.cause, GCT_ERR_IO);
    assert_int_equal(missing->error.os_errno, ENOENT);
    g_autoptr(outcome_t) folder = read_path(".");
    assert_int_equal(folder->error.cause, GCT_ERR_IO);
    assert_int_equal(folder->error.os_errno, EISDIR);
    g_autoptr(outcome_t) endless = read_path("/dev/zero");
    assert_int_equal(endless->error.cause, GCT_ERR_NOT_A_TRACE);
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_route_gives_the_same_events),
        SCRATCH_TEST(a_cut_stream_reads_as_a_cut_file),
        SCRATCH_TEST(a_bad_ending_loses_no_event),
        SCRATCH_TEST(flips_in_a_stream_give_no_wrong_event),
        SCRATCH_TEST(expansion_is_limited),
        SCRATCH_TEST(empty_and_random_files),
        SCRATCH_TEST(paths_that_hold_no_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
