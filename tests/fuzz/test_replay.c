/* Runs the fuzzing harness on fixed inputs, so that it keeps working. This needs no libFuzzer. */
#include "cli/command.h"
#include "support/support.h"
#include "trial.h"

#define MUTANTS 150

/* Runs every command. `turn` rotates the output formats, so a few inputs cover every pair. */
static void try_every_command(const struct shape *shape, struct choices choices,
                              const uint8_t *rest, size_t size, unsigned turn)
{
    for (unsigned command = 0; command < command_count(); command++) {
        choices.command = (uint8_t)command;
        choices.options = (uint8_t)((command + turn) % 3);
        run_trial(shape, choices, rest, size);
    }
}

/* A seed must read as undamaged, or the fuzzer would never get past the reader. */
static void try_seed(const struct shape *shape, const char *path, unsigned turn)
{
    g_autoptr(GByteArray) input = shape->make_input(path);
    assert_non_null(input);
    struct choices info = {.address = 128};
    assert_int_equal(run_trial(shape, info, input->data, input->len), GCT_EXIT_DONE);
    try_every_command(shape, info, input->data, input->len, turn);
}

static void seeds_read_whole(void **state)
{
    (void)state;
    try_seed(&gct_shape, FIXTURES "/gct/closed.gct.zst", 0);
    try_seed(&gct_shape, FIXTURES "/gct/killed.gct.zst", 1);
    try_seed(&mlpd_shape, FIXTURES "/mlpd/v11.mlpd", 2);
    try_seed(&mlpd_shape, FIXTURES "/mlpd/v17.mlpd", 0);
    try_seed(&events_shape, FIXTURES "/mlpd/v17.mlpd", 1);
    try_seed(&events_shape, FIXTURES "/culprits/survivors.gct.zst", 2);
    g_auto(GStrv) convert =
        g_strsplit("convert|" FIXTURES "/mlpd/v17.mlpd|--to=sgen-v2|-o|v2", "|", 0);
    assert_int_equal(gct_convert_command.run(&gct_convert_command, convert), GCT_EXIT_DONE);
    try_seed(&sgen_shape, "v2", 2);
}

static size_t keep_bytes(uint8_t *bytes G_GNUC_UNUSED, size_t size, size_t room G_GNUC_UNUSED)
{
    return size;
}

static void changed_events_make_a_valid_trace(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    g_autoptr(GByteArray) input = events_shape.make_input(FIXTURES "/mlpd/v17.mlpd");
    size_t size = input->len;
    g_byte_array_set_size(input, MAX_INPUT_BYTES);
    for (unsigned round = 0; round < MUTANTS; round++) {
        size = mutate_events(input->data, size, input->len, random, keep_bytes);
        struct choices choices = {(uint8_t)round, (uint8_t)(round % 4), (uint8_t)round, 0};
        assert_int_not_equal(run_trial(&events_shape, choices, input->data, size),
                             GCT_EXIT_DAMAGED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(seeds_read_whole),
        SCRATCH_TEST(changed_events_make_a_valid_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
