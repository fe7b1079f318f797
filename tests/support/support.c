/* The helpers that every C test is linked with. */
#include "support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

int enter_scratch(void **state)
{
    *state = g_dir_make_tmp("gctrail-test-XXXXXX", NULL);
    return *state ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int leave_scratch(void **state)
{
    g_autofree char *folder = *state;
    return chdir("/") || nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

GRand *seeded_random(void)
{
    const char *given = g_getenv("GCT_TEST_SEED");
    guint32 seed = given ? (guint32)g_ascii_strtoull(given, NULL, 10) : 1;
    print_message("GCT_TEST_SEED=%u\n", seed);
    return g_rand_new_with_seed(seed);
}

gct_reader *open_trace(const char *path)
{
    struct gct_error error;
    gct_reader *reader = gct_reader_open(path, &error);
    if (!reader)
        fail_msg("%s: %s", path, gct_cause_text(error.cause));
    return reader;
}

const struct gct_event *next_event(struct events *events)
{
    if (events->left == 0)
        events->left = gct_reader_next(events->reader, &events->next);
    if (events->left == 0)
        return NULL;
    events->left--;
    return events->next++;
}
