/* Helpers for every C test: cmocka, a scratch folder, seeded random numbers and an iterator over a
 * trace's events. */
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

/* Returns a generator seeded from GCT_TEST_SEED, or else with 1, and prints the seed. */
GRand *seeded_random(void);

/* Fails the test if the trace does not open. */
gct_reader *open_trace(const char *path);

/* An iterator over a reader's events. Start with: struct events events = {.reader = reader}. */
struct events {
    gct_reader *reader;
    const struct gct_event *next;
    size_t left;
};

/* Returns the next event, or NULL at the end of the trace. */
const struct gct_event *next_event(struct events *events);

#endif
