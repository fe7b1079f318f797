/* Checks the assumptions that the code makes about the event table. */
#include "event/vocabulary.h"
#include "support/support.h"

#define AS_WORD(type, name) #name ":" #type " "
#define AS_ROW(id, name, family, timing, level, match, fields, meaning) {id, #name, "" fields},
static const struct row {
    unsigned id;
    const char *name;
    const char *fields;
} rows[] = {GCT_EVENTS(AS_ROW, AS_WORD, AS_WORD, )};

static void every_row_is_sound(void **state)
{
    (void)state;
    for (const struct row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        struct gct_schema schema;
        if (!gct_built_in_schema(row->id, &schema))
            fail_msg("%s does not parse", row->name);
        assert_int_equal(gct_built_in_kind(row->name), row->id);
        if (!g_str_has_prefix(row->fields, gct_built_in_recorded_fields(row->id)))
            fail_msg("%s has an extra field before a recorded one", row->name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_is_sound)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
