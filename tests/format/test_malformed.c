/* Tests blocks and descriptions that have valid checksums but break the format. */
#include "craft.h"

#include <string.h>
#include <unistd.h>

#define DESCRIPTION                           \
    "custom\t1\tnumber\tplain\tgc\tn:u64\t\n" \
    "custom\t2\tword\tplain\tgc\tt:text\t\n"  \
    "custom\t3\titems\tplain\tgc\tl:list\t\n" \
    "custom\t4\tnothing\tplain\tgc\t\t\n"     \
    "custom\t5\tpause\tphase\tgc\t\t\n"
#define NUMBER_TILE "\x01\x01\x02\x00\x00\x2a"
#define HUGE "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"

static uint64_t add_good_block(GByteArray *file, uint64_t entry)
{
    return craft_block(file, craft_header(1, entry, 1), BYTES("\x00\x01"),
                       BYTES(CONTEXT_TILE NUMBER_TILE), BYTES(""));
}

static GByteArray *begin(void)
{
    GByteArray *file = craft_begin(BYTES(DESCRIPTION));
    add_good_block(file, 0);
    return file;
}

/* Ends the trace with a good block, which must be read in spite of the bad one at `offset`. */
static void assert_refused(GByteArray *file, uint64_t offset, uint64_t next_entry)
{
    add_good_block(file, next_entry);
    craft_save(file, next_entry + 1);
    g_byte_array_unref(file);
    g_autoptr(outcome_t) got = read_path(CRAFT_PATH);
    assert_only_damage(got, GCT_ERR_MALFORMED, offset);
    assert_in_range(got->heap_bytes, 0, 24 << 20);
    assert_in_range(got->events->len, 2, 3);
    const struct kept *last = EVENT_AT(got, got->events->len - 1);
    assert_int_equal(last->entry, next_entry);
    assert_int_equal(last->values[0], 42);
    assert_int_equal(last->flags, GCT_EVENT_AFTER_GAP);
}

static void bad_payloads(void **state)
{
    (void)state;
    const struct {
        const char *fault;
        unsigned kind;
        struct bytes kinds, tiles, data;
    } cases[] = {
        {"no rows", 1, BYTES(""), BYTES(""), BYTES("")},
        {"no context first", 1, BYTES("\x01\x00"), BYTES(CONTEXT_TILE NUMBER_TILE), BYTES("")},
        {"a context last", 1, BYTES("\x00\x01\x00"), BYTES(CONTEXT_TILE CONTEXT_TILE NUMBER_TILE),
         BYTES("")},
        {"no tile", 1, BYTES("\x00\x01"), BYTES(CONTEXT_TILE), BYTES("")},
        {"another kind's tile", 1, BYTES("\x00\x04"), BYTES(CONTEXT_TILE NUMBER_TILE), BYTES("")},
        {"kind not in the header", 4, BYTES("\x00\x01"), BYTES(CONTEXT_TILE NUMBER_TILE),
         BYTES("")},
        {"kind not described", 9, BYTES("\x00\x09"), BYTES(CONTEXT_TILE "\x09\x01\x00\x00"),
         BYTES("")},
        {"kind of another stream", 5, BYTES("\x00\x05"), BYTES(CONTEXT_TILE "\x05\x01\x00\x00"),
         BYTES("")},
        {"most rows", 4, BYTES("\x00\x04"), BYTES(CONTEXT_TILE "\x04" HUGE "\x00\x00"), BYTES("")},
        {"longest tile", 4, BYTES("\x00\x04"), BYTES(CONTEXT_TILE "\x04\x01\xff\xff"), BYTES("")},
        {"bytes after the columns", 4, BYTES("\x00\x04"),
         BYTES(CONTEXT_TILE "\x04\x01\x01\x00\x00"), BYTES("")},
        {"longest text", 2, BYTES("\x00\x02"), BYTES(CONTEXT_TILE "\x02\x01\x0b\x00\x00" HUGE),
         BYTES("x")},
        {"longest list", 3, BYTES("\x00\x03"), BYTES(CONTEXT_TILE "\x03\x01\x0b\x00\x00" HUGE),
         BYTES("x")},
        {"text past the end", 2, BYTES("\x00\x02"), BYTES(CONTEXT_TILE "\x02\x01\x02\x00\x00\x02"),
         BYTES("x")},
        {"list past the end", 3, BYTES("\x00\x03"), BYTES(CONTEXT_TILE "\x03\x01\x02\x00\x00\x02"),
         BYTES("x")},
        {"data left over", 2, BYTES("\x00\x02"), BYTES(CONTEXT_TILE "\x02\x01\x02\x00\x00\x01"),
         BYTES("xy")},
        {"highest entry", 1, BYTES("\x00\x01"),
         BYTES("\x00\x01\x13\x00\x00" HUGE "\x00\x05\x00\x07\x00\x00\x00\x00" NUMBER_TILE),
         BYTES("")},
        {"time out of range", 1, BYTES("\x00\x01"),
         BYTES("\x00\x01\x0a\x00\x00\x00\x00\x06\x00\x07\x00\x00\x00\x00" NUMBER_TILE), BYTES("")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        print_message("%s\n", cases[i].fault);
        GByteArray *file = begin();
        assert_refused(file,
                       craft_block(file, craft_header(cases[i].kind, 1, 1), cases[i].kinds,
                                   cases[i].tiles, cases[i].data),
                       2);
    }
}

static void longest_sections(void **state)
{
    (void)state;
    const struct bytes payloads[] = {BYTES(HUGE "\x00\x00"), BYTES("\x01" HUGE "\x00"),
                                     BYTES("\x80")};
    for (size_t i = 0; i < G_N_ELEMENTS(payloads); i++) {
        GByteArray *file = begin();
        assert_refused(file, craft_chunk(file, craft_header(1, 1, 1), payloads[i]), 2);
    }
}

static void wrong_entries(void **state)
{
    (void)state;
    GByteArray *file = begin();
    assert_refused(file, add_good_block(file, 0), 1);

    /* This block's range of entries includes the next block's entry. */
    file = begin();
    struct gct_chunk header = craft_header(1, 1, 1);
    header.last_entry = 2;
    assert_refused(
        file,
        craft_block(file, header, BYTES("\x00\x01"), BYTES(CONTEXT_TILE NUMBER_TILE), BYTES("")),
        2);
}

/* The tiles compress to almost nothing, and an index of them would take many times the block's
 * size. */
static void a_million_tiles(void **state)
{
    (void)state;
    const size_t count = 1 << 20;
    g_autoptr(GString) tiles = g_string_new_len(CONTEXT_TILE, sizeof CONTEXT_TILE - 1);
    for (size_t i = 0; i < count; i++)
        g_string_append_len(tiles, "\x04\x01\x00\x00", 4);
    GByteArray *file = begin();
    assert_refused(file,
                   craft_block(file, craft_header(4, 1, 1), BYTES("\x00\x04"),
                               (struct bytes){tiles->str, tiles->len}, BYTES("")),
                   2);
}

static void random_changes_give_ordered_events(void **state)
{
    (void)state;
    static const char good[] =
        "\x06\x24\x00\x01\x02\x01\x03\x01" CONTEXT_TILE "\x01\x03\x06\x00\x81\x05\x10\x03\xff\xff"
        "\x02\x01\x02\x00\x00\x02"
        "\x03\x01\x02\x00\x00\x02"
        "hi\x02\x04";
    struct gct_chunk header = craft_header(1, 1, 5);
    header.kinds[0] |= 1 << 2 | 1 << 3;
    g_autoptr(GRand) random = seeded_random();
    for (int round = 0; round < 1000; round++) {
        uint8_t raw[sizeof good - 1];
        memcpy(raw, good, sizeof raw);
        for (int changes = round % 3; changes > 0; changes--)
            raw[random_below(random, sizeof raw)] =
                (uint8_t)random_below(random, round % 2 ? 8 : 256);
        g_autoptr(GByteArray) file = begin();
        uint64_t offset = craft_chunk(file, header, (struct bytes){raw, sizeof raw});
        add_good_block(file, 6);
        craft_save(file, 7);
        g_autoptr(outcome_t) got = read_path(CRAFT_PATH);
        if (round % 3 == 0)
            assert_undamaged(got);
        if (got->damage->len > 0 || got->events->len != 7)
            assert_only_damage(got, GCT_ERR_MALFORMED, offset);
        for (guint i = 1; i < got->events->len; i++)
            assert_true(EVENT_AT(got, i - 1)->entry < EVENT_AT(got, i)->entry);
        assert_int_equal(EVENT_AT(got, got->events->len - 1)->entry, 6);
    }
}

static void a_missing_block_is_noticed(void **state)
{
    (void)state;
    g_autoptr(GByteArray) file = begin();
    add_good_block(file, 2);
    craft_save(file, 3);
    g_autoptr(outcome_t) got = read_path(CRAFT_PATH);
    assert_only_damage(got, GCT_ERR_HEADER, 0);
    assert_int_equal(got->events->len, 2);
}

static void damage_is_counted_up_to_a_limit(void **state)
{
    (void)state;
    g_autoptr(GByteArray) file = begin();
    for (uint64_t entry = 1; entry <= 2 * GCT_MAX_DAMAGE; entry++) {
        g_byte_array_append(file, (const guint8 *)"chnk", 4);
        add_good_block(file, entry);
    }
    craft_save(file, 2 * GCT_MAX_DAMAGE + 1);
    g_autoptr(outcome_t) got = read_path(CRAFT_PATH);
    assert_int_equal(got->events->len, 2 * GCT_MAX_DAMAGE + 1);
    assert_int_equal(got->damage->len, GCT_MAX_DAMAGE);
}

/* The search reads 16 KiB at a time. */
static void a_header_is_found_across_the_search_window(void **state)
{
    (void)state;
    for (size_t garbage = 16384 - 100; garbage < 16384 + 4; garbage++) {
        g_autoptr(GByteArray) file = begin();
        uint64_t offset = file->len;
        for (size_t i = 0; i < garbage; i++)
            g_byte_array_append(file, (const guint8 *)&"chnk"[i % 4], 1);
        add_good_block(file, 1);
        craft_save(file, 2);
        g_autoptr(outcome_t) got = read_path(CRAFT_PATH);
        assert_only_damage(got, GCT_ERR_NO_BLOCK, offset);
        assert_int_equal(got->events->len, 2);
    }
}

static void bad_descriptions(void **state)
{
    (void)state;
    g_autoptr(GString) properties = g_string_new("");
    for (unsigned i = 0; i <= GCT_MAX_PROPERTIES; i++)
        g_string_append_printf(properties, "key%u\tvalue\n", i);
    const struct bytes descriptions[] = {
        {properties->str, properties->len},
        BYTES(""),
        BYTES("no tab\n"),
        BYTES("level\tno line feed"),
        BYTES("level\tgc\n\0custom\t1\ta\tplain\tgc\t\t\n"),
        BYTES("custom\t1\ta\tplain\tgc\n"),
        BYTES("custom\t0\ta\tplain\tgc\t\t\n"),
        BYTES("custom\t256\ta\tplain\tgc\t\t\n"),
        BYTES("custom\t1\ta\tplain\tgc\t\t\ncustom\t1\tb\tplain\tgc\t\t\n"),
        BYTES("custom\t1\tthis_name_has_thirty_two_letters\tplain\tgc\t\t\n"),
        BYTES("custom\t1\ta\tsoon\tgc\t\t\n"),
        BYTES("custom\t1\ta\tplain\tgc\tx:u128\t\n"),
        BYTES("custom\t1\ta\tplain\tgc\tx:u64 x:u64\t\n"),
        BYTES("custom\t1\ta\tplain\tgc\ta:u64 b:u64 c:u64 d:u64 e:u64 f:u64 g:u64 h:u64 i:u64\t\n"),
        BYTES("custom\t1\ta\tplain\tgc\tx:text\teq(x)\n"),
        BYTES("custom\t1\ta\tplain\tgc\tx:addr\tin(x,y)\n"),
        BYTES("custom\t1\ta\tplain\tgc\tx:addr\teq(x) eq(x) eq(x) eq(x) eq(x) eq(x) eq(x) eq(x) "
              "eq(x)\n"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++) {
        g_autoptr(GByteArray) file = craft_begin(descriptions[i]);
        craft_save(file, 0);
        g_autoptr(outcome_t) got = read_path(CRAFT_PATH);
        if (got->error.cause != GCT_ERR_HEADER)
            fail_msg("description %zu: %s", i, gct_cause_text(got->error.cause));
    }
}

static void a_large_file_is_verified_where_it_is_read(void **state)
{
    (void)state;
    g_autoptr(GByteArray) file = begin();
    uint64_t offset = add_good_block(file, 1);
    file->data[file->len - 1] ^= 1;
    const size_t paddings[] = {0, 64 << 20};
    for (size_t i = 0; i < G_N_ELEMENTS(paddings); i++) {
        struct gct_chunk room = {.type = GCT_CHUNK_SEGMENT, .length = paddings[i]};
        gct_chunk_seal(&room);
        g_byte_array_append(file, (const guint8 *)&room, sizeof room);
        craft_save(file, 2);
        struct gct_preamble preamble;
        memcpy(&preamble, file->data, sizeof preamble);
        preamble.length += paddings[i];
        gct_preamble_seal(&preamble);
        memcpy(mempcpy(file->data, &preamble, sizeof preamble), &preamble, sizeof preamble);
        save_file(CRAFT_PATH, file->data, file->len);
        assert_int_equal(truncate(CRAFT_PATH, (off_t)preamble.length), 0);

        gct_reader *reader = open_trace(CRAFT_PATH);
        assert_int_equal(gct_reader_damage_count(reader), paddings[i] ? 0 : 1);
        g_autoptr(outcome_t) got = read_rest(reader);
        assert_only_damage(got, GCT_ERR_CHECKSUM, offset);
        assert_int_equal(got->events->len, 1);
        gct_reader_close(reader);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(bad_payloads),
        SCRATCH_TEST(longest_sections),
        SCRATCH_TEST(wrong_entries),
        SCRATCH_TEST(a_million_tiles),
        SCRATCH_TEST(random_changes_give_ordered_events),
        SCRATCH_TEST(a_missing_block_is_noticed),
        SCRATCH_TEST(damage_is_counted_up_to_a_limit),
        SCRATCH_TEST(a_header_is_found_across_the_search_window),
        SCRATCH_TEST(bad_descriptions),
        SCRATCH_TEST(a_large_file_is_verified_where_it_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
