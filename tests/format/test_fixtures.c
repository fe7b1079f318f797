/* Tests the saved traces of format version 1, which every later release must still read. */
#include "container/layout.h"
#include "read/gct/amend.h"
#include "workload.h"

#include <fcntl.h>
#include <unistd.h>

/* The workload determines every field. `contexts` is a checksum of what it does not determine: each
 * event's entry, time and thread. */
static void check(const struct workload *workload, guint events, uint64_t first_entry,
                  uint32_t contexts)
{
    g_autofree char *path = g_strdup_printf(FIXTURES "/%s.gct.zst", workload->name);
    gct_reader *reader = open_trace(path);
    assert_int_equal(gct_reader_info(reader)->version, 1);
    assert_int_equal(gct_reader_info(reader)->first_entry, first_entry);
    assert_string_equal(gct_reader_property(reader, "level"), "objects");
    assert_string_equal(gct_reader_property(reader, "host"), "fixture");
    assert_string_equal(gct_reader_property(reader, "command"), "./make_fixtures");
    assert_is_workload(workload, reader);

    gct_reader_rewind(reader, NULL);
    g_autoptr(outcome_t) all = read_rest(reader);
    assert_int_equal(all->events->len, events);
    g_autoptr(GByteArray) words = g_byte_array_new();
    for (guint i = 0; i < events; i++)
        g_byte_array_append(words, (const guint8 *)EVENT_AT(all, i), offsetof(struct kept, kind));
    assert_int_equal(gct_checksum(words->data, words->len), contexts);
    gct_reader_close(reader);
}

static void closed(void **state)
{
    (void)state;
    check(&closed_workload, 145, 0, 0x5463a766);
}

static void killed(void **state)
{
    (void)state;
    check(&killed_workload, 145, 0, 0xca3541ea);
}

static void limited(void **state)
{
    (void)state;
    check(&limited_workload, 9624, 14401, 0xc0d06120);
}

static void limited_and_killed(void **state)
{
    (void)state;
    check(&limited_killed_workload, 9624, 14401, 0x23d272e9);
}

/* A program may be linked with the first recorder, whose traces cannot hold the newer names. */
static void an_old_trace_gets_the_names_that_it_can_hold(void **state)
{
    (void)state;
    gct_reader *old = open_trace(FIXTURES "/closed.gct.zst");
    const struct gct_event names[] = {
        {.kind = GCT_EV_source_line, .as.source_line.file.text = "main.c"},
        {.kind = GCT_EV_method_name, .as.method_name.name.text = "main"}};
    int fd = creat("amended.gct", 0600);
    assert_int_equal(gct_write_amended(old, names, G_N_ELEMENTS(names), fd), 0);
    close(fd);
    gct_reader_close(old);

    gct_reader *amended = open_trace("amended.gct");
    g_autoptr(outcome_t) all = read_rest(amended);
    assert_int_equal(all->events->len, 145 + 1);
    assert_int_equal(EVENT_AT(all, 145)->kind, GCT_EV_method_name);
    gct_reader_close(amended);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(closed), cmocka_unit_test(killed),
                                       cmocka_unit_test(limited),
                                       cmocka_unit_test(limited_and_killed),
                                       SCRATCH_TEST(an_old_trace_gets_the_names_that_it_can_hold)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
