/* What every C test needs: cmocka, a scratch folder, seeded randomness and a way through a trace.
 */
#ifndef GCT_TESTS_SUPPORT_H
#define GCT_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <gctrail/read.h>
#include <glib.h>

/* Runs the test in an empty working folder, which is removed afterwards. */
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
int enter_scratch(void **state);
int leave_scratch(void **state);

/* Seeded from GCT_TEST_SEED, or with a fixed number. The seed is printed. */
GRand *seeded_random(void);

/* Fails the test if the trace does not open. */
gct_reader *open_trace(const char *path);

/* Hands out a reader's events one by one: struct events events = {.reader = reader}. */
struct events {
    gct_reader *reader;
    const struct gct_event *next;
    size_t left;
};

/* NULL at the end. */
const struct gct_event *next_event(struct events *events);

#endif
