/* Tests that sliced sums stay bounded, and what they keep when they must cut cells. */
#include "analyze/slices/sliced_sums.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SLICES 1000U
#define KEYS 700U
#define STEADY_KEY 0U
#define BURST_KEY KEYS
#define QUIET_SLICE 3U

static uint64_t amount_of(uint32_t key, uint32_t slice)
{
    if (key == BURST_KEY)
        return slice == QUIET_SLICE ? 5000 : 0;
    return slice == QUIET_SLICE ? 1 : key == STEADY_KEY ? 1000000 : 10000 + key * slice % 997;
}

static void cutting_keeps_the_totals_and_what_dominates(void **state)
{
    (void)state;
    g_autoptr(gct_sliced_sums) sums = gct_sliced_sums_new(SLICES, 1, 1);
    uint64_t totals[SLICES] = {0};
    for (uint32_t slice = 0; slice < SLICES; slice++) {
        for (uint32_t key = 0; key <= KEYS; key++) {
            uint64_t amount = amount_of(key, slice);
            totals[slice] += amount;
            if (amount > 0)
                gct_sliced_sums_add(sums, key, slice, (gct_amounts){amount});
        }
    }
    assert_true(gct_slice_cell_count(sums) < SLICES * KEYS * 3 / 4);
    assert_false(gct_slice_key_at(sums, STEADY_KEY)->was_cut);
    assert_false(gct_slice_key_at(sums, BURST_KEY)->was_cut);
    assert_true(gct_slice_key_at(sums, 1)->was_cut);
    for (guint i = 0; i < gct_slice_cell_count(sums); i++) {
        const struct gct_slice_cell *cell = gct_slice_cell_at(sums, i);
        assert_int_equal(cell->sums[0], amount_of(cell->key, cell->slice));
        totals[cell->slice] -= cell->sums[0];
    }
    assert_memory_equal(totals, sums->remainders, sizeof totals);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cutting_keeps_the_totals_and_what_dominates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
