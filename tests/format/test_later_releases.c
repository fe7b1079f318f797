/* Tests that the reader copes with files that a later release may write. */
#include "craft.h"

#include <string.h>

static void unknown_version_is_refused(void **state)
{
    (void)state;
    g_autoptr(GByteArray) file = craft_begin(BYTES("level\tgc\n"));
    craft_save(file, 0);
    struct gct_preamble preamble;
    memcpy(&preamble, file->data, sizeof preamble);
    preamble.version = GCT_FORMAT_VERSION + 1;
    preamble.checksum = gct_checksum(&preamble, offsetof(struct gct_preamble, checksum));
    memcpy(file->data, &preamble, sizeof preamble);
    g_autoptr(outcome_t) same_layout = read_bytes(file->data, file->len);
    assert_int_equal(same_layout->error.cause, GCT_ERR_VERSION);

    const size_t kept = offsetof(struct gct_preamble, state);
    memset(file->data + kept, 0x55, file->len - kept);
    g_autoptr(outcome_t) other_layout = read_bytes(file->data, file->len);
    assert_int_equal(other_layout->error.cause, GCT_ERR_VERSION);
    g_autoptr(outcome_t) small = read_bytes(file->data, 100);
    assert_int_equal(small->error.cause, GCT_ERR_VERSION);
}

static void the_description_has_the_version_too(void **state)
{
    (void)state;
    g_autoptr(GByteArray) file = craft_begin(BYTES("version\t2\nevent\tof a new shape\n"));
    memset(file->data, 0, GCT_FIRST_CHUNK_OFFSET);
    g_autoptr(outcome_t) got = read_bytes(file->data, file->len);
    assert_int_equal(got->error.cause, GCT_ERR_VERSION);
}

static void fields_are_matched_by_name_and_type(void **state)
{
    (void)state;
    g_autoptr(GByteArray) file = craft_begin(
        BYTES("event\t7\troot_register\tplain\tgc\tnote:text size:u64 key:text name:text "
              "start:addr colour:u64\tin(start,size)\ta new column\nnew_property\tx\n"));
    craft_block(file, craft_header(7, 0, 1), BYTES("\x00\x07"),
                BYTES(CONTEXT_TILE "\x07\x01\x0c\x00"
                                   "\x00\x01\x00\x08\x00\x02\x00\x03\x00\x40\x00\x09"),
                BYTES("nkkabc"));
    craft_save(file, 1);
    gct_reader *reader = open_trace(CRAFT_PATH);
    gct_filter *filter = gct_filter_new();
    gct_filter_add_address(filter, 0x47);
    gct_reader_rewind(reader, filter);
    const struct gct_event *event = NULL;
    assert_int_equal(gct_reader_next(reader, &event), 1);
    assert_int_equal(event->kind, GCT_EV_root_register);
    assert_int_equal(event->as.root_register.start, 0x40);
    assert_int_equal(event->as.root_register.size, 8);
    assert_string_equal(event->as.root_register.name.text, "abc");
    assert_int_equal(event->as.root_register.key, 0);
    assert_int_equal(event->present, 0x13);
    assert_int_equal(gct_reader_damage_count(reader), 0);
    assert_string_equal(gct_reader_property(reader, "new_property"), "x");
    gct_reader_close(reader);
    gct_filter_free(filter);
}

static void new_kinds_are_shown(void **state)
{
    (void)state;
    /* The new kind reuses the number that alloc has in this release. */
    g_autoptr(GByteArray) file =
        craft_begin(BYTES("event\t36\tteleport\tplain\tgc\tto:addr n:u64\tin(to,n)\n"));
    craft_block(file, craft_header(36, 0, 1), BYTES("\x00\x24"),
                BYTES(CONTEXT_TILE "\x24\x01\x04\x00\x00\x40\x00\x08"), BYTES(""));
    craft_save(file, 1);
    gct_reader *reader = open_trace(CRAFT_PATH);
    gct_filter *filter = gct_filter_new();
    gct_filter_add_address(filter, 0x47);
    gct_reader_rewind(reader, filter);
    const struct gct_event *event = NULL;
    assert_int_equal(gct_reader_next(reader, &event), 1);
    assert_true(event->kind >= GCT_FIRST_FOREIGN_KIND);
    const struct gct_event_type *type = gct_reader_event_type(reader, event->kind);
    assert_string_equal(type->name, "teleport");
    assert_string_equal(type->fields[1].name, "n");
    assert_int_equal(event->as.values[1].u, 8);
    assert_false(gct_reader_event_type(reader, GCT_EV_alloc)->in_trace);
    gct_reader_close(reader);
    gct_filter_free(filter);
}

/* Reads two blocks of one event each. The first has this header and an undefined context flag. */
static struct outcome *read_with_first(struct gct_chunk header, uint64_t *offset)
{
    g_autoptr(GByteArray) file = craft_begin(BYTES("custom\t1\ta\tplain\tgc\t\t\n"));
    *offset = craft_block(file, header, BYTES("\x00\x01"),
                          BYTES("\x00\x01\x0a\x00\x00\x00\x00\x05\x00\x07\x00\x00\x00\x02"
                                "\x01\x01\x00\x00"),
                          BYTES(""));
    craft_block(file, craft_header(1, 1, 1), BYTES("\x00\x01"),
                BYTES(CONTEXT_TILE "\x01\x01\x00\x00"), BYTES(""));
    craft_save(file, 2);
    return read_path(CRAFT_PATH);
}

static void new_chunk_types_and_flags(void **state)
{
    (void)state;
    uint64_t offset = 0;
    struct gct_chunk header = craft_header(1, 0, 1);
    g_autoptr(outcome_t) context_flag = read_with_first(header, &offset);
    assert_undamaged(context_flag);
    assert_int_equal(context_flag->events->len, 2);
    assert_int_equal(EVENT_AT(context_flag, 0)->flags, 0);

    header.flags = 2;
    g_autoptr(outcome_t) block_flag = read_with_first(header, &offset);
    assert_only_damage(block_flag, GCT_ERR_VERSION, offset);
    assert_int_equal(block_flag->events->len, 1);

    header.type = 3;
    g_autoptr(outcome_t) type = read_with_first(header, &offset);
    assert_undamaged(type);
    assert_int_equal(type->events->len, 1);
    assert_int_equal(EVENT_AT(type, 0)->entry, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(unknown_version_is_refused),
        SCRATCH_TEST(the_description_has_the_version_too),
        SCRATCH_TEST(fields_are_matched_by_name_and_type),
        SCRATCH_TEST(new_kinds_are_shown),
        SCRATCH_TEST(new_chunk_types_and_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
