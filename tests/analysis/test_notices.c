/* Tests the templates of notices. */
#include "report/notice.h"
#include "support/support.h"

static const char *const templates[] = {
#define NOTICE(code, template) template,
#include "report/notices/all.def"
#undef NOTICE
};

static void every_template_is_well_formed(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(templates); i++)
        if (!g_regex_match_simple("^([^{}]|\\{\\d(\\|[^{}|]*\\|[^{}|]*)?\\})*$", templates[i], 0,
                                  0))
            fail_msg("malformed: %s", templates[i]);
}

static void values_fill_the_template_and_choose_the_words(void **state)
{
    (void)state;
    g_autoptr(gct_result) result = gct_result_new();
    GCT_ADD_NOTICE(result, LOST_EVENTS, GCT_CELL(ID, u, 1), gct_text_cell(""),
                   GCT_CELL(BOOL, u, false));
    GCT_ADD_NOTICE(result, LOST_EVENTS, GCT_CELL(COUNT, u, 1234), gct_text_cell(" of {0}"),
                   GCT_CELL(BOOL, u, false));
    assert_int_equal(gct_notice_at(result, 0)->code, GCT_NOTICE_LOST_EVENTS);
    assert_string_equal(gct_notice_at(result, 0)->text,
                        "1 event was dropped while recording, so counts may be low");
    assert_string_equal(gct_notice_at(result, 1)->text,
                        "1,234 events were dropped while recording, so counts of {0} may be low");
}

static void a_notice_is_given_once(void **state)
{
    (void)state;
    g_autoptr(gct_result) part = gct_result_new();
    g_autoptr(gct_result) whole = gct_result_new();
    GCT_ADD_NOTICE(part, STILL_RECORDING);
    GCT_ADD_NOTICE(part, DISCARDED);
    GCT_ADD_NOTICE(whole, DISCARDED);
    gct_copy_notices(whole, part);
    assert_int_equal(whole->notices->len, 2);
    assert_int_equal(gct_notice_at(whole, 1)->code, GCT_NOTICE_STILL_RECORDING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_template_is_well_formed),
        cmocka_unit_test(values_fill_the_template_and_choose_the_words),
        cmocka_unit_test(a_notice_is_given_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
