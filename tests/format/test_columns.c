/* Tests the encoding and decoding of columns. The buffers are exactly as large as column.h
 * requires, so that a sanitizer catches any overrun. */
#include "container/column.h"
#include "outcome.h"
#include "read/gct/column_decode.h"

#include <string.h>

#define READ_PADDING 8

static void fill(GRand *random, uint64_t *values, size_t count)
{
    unsigned shift = (unsigned)random_below(random, g_rand_boolean(random) ? 5 : 64);
    uint64_t spread = g_rand_boolean(random) ? 260 : 1ULL << random_below(random, 64);
    size_t one_jump_in = 1 + random_below(random, 2 * count);
    size_t one_zero_in = 1 + random_below(random, g_rand_boolean(random) ? 3 : 4 * count);
    bool steady = random_below(random, 4) == 0;
    uint64_t value = random_word(random);
    for (size_t i = 0; i < count; i++) {
        value += steady ? spread : random_below(random, spread) - spread / 2;
        if (random_below(random, one_jump_in) == 0)
            value = g_rand_boolean(random) ? random_word(random) : value + (1ULL << 63);
        values[i] = random_below(random, one_zero_in) == 0 ? 0 : value << shift;
    }
}

static GByteArray *encode(const struct gct_column_loops *loops, const uint64_t *values,
                          size_t count, bool take_zeros_out)
{
    g_autofree uint64_t *scratch = g_new(uint64_t, count + GCT_COLUMN_SLACK);
    memset(scratch + count, 0xa5, GCT_COLUMN_SLACK * sizeof *scratch);
    memcpy(scratch, values, count * sizeof *values);
    uint8_t *out = g_malloc(count * GCT_COLUMN_MAX_BYTES_PER_VALUE + GCT_COLUMN_SLACK);
    size_t length = (size_t)(gct_column_encode(loops, out, scratch, count, take_zeros_out) - out);
    assert_in_range(length, 2, count * GCT_COLUMN_MAX_BYTES_PER_VALUE);
    return g_byte_array_new_take(out, length);
}

/* Returns true if the bytes are exactly one column. */
static bool decode(const struct gct_decoding_loops *loops, const void *column, size_t length,
                   uint64_t *values, size_t count)
{
    g_autofree uint8_t *padded = g_malloc(length + READ_PADDING);
    memset(mempcpy(padded, column, length), 0xff, READ_PADDING);
    struct gct_bytes bytes = {padded, padded + length};
    bool decoded = gct_column_decode(loops, &bytes, values, count);
    assert_true(bytes.next <= bytes.end);
    return decoded && bytes.next == bytes.end;
}

static void decode_to_the_values(const struct gct_decoding_loops *loops)
{
    if (!loops)
        skip();
    g_autoptr(GRand) random = seeded_random();
    for (size_t i = 0; i < 8 * GCT_TILE_ROWS; i++) {
        uint64_t values[GCT_TILE_ROWS];
        size_t count = 1 + i / 3 % (i % 3 ? GCT_TILE_ROWS : 6);
        fill(random, values, count);
        g_autoptr(GByteArray) column =
            encode(&gct_portable_loops, values, count, g_rand_boolean(random));
        g_autofree uint64_t *got = g_new(uint64_t, count);
        assert_true(decode(loops, column->data, column->len, got, count));
        assert_memory_equal(got, values, count * sizeof *got);
        assert_false(decode(loops, column->data, random_below(random, column->len), got, count));
        column->data[random_below(random, MIN(column->len, 16))] = (uint8_t)g_rand_int(random);
        bool decodes = decode(&gct_portable_decoding, column->data, column->len, values, count);
        assert_int_equal(decode(loops, column->data, column->len, got, count), decodes);
        if (decodes)
            assert_memory_equal(got, values, count * sizeof *got);
    }
}

static void columns_decode_to_their_values(void **state)
{
    (void)state;
    decode_to_the_values(&gct_portable_decoding);
}

static void avx512_gives_the_same_values(void **state)
{
    (void)state;
    decode_to_the_values(gct_avx512_decoding());
}

static void compare_with_portable(const struct gct_column_loops *loops)
{
    if (!loops)
        skip();
    g_autoptr(GRand) random = seeded_random();
    for (size_t i = 0; i < 16 * GCT_TILE_ROWS; i++) {
        uint64_t values[GCT_TILE_ROWS];
        size_t count = 1 + i / 2 % GCT_TILE_ROWS;
        fill(random, values, count);
        g_autoptr(GByteArray) portable = encode(&gct_portable_loops, values, count, i % 2);
        g_autoptr(GByteArray) vector = encode(loops, values, count, i % 2);
        assert_int_equal(vector->len, portable->len);
        assert_memory_equal(vector->data, portable->data, portable->len);
    }
}

static void avx2_gives_the_same_bytes(void **state)
{
    (void)state;
    compare_with_portable(gct_avx2_loops());
}

static void avx512_gives_the_same_bytes(void **state)
{
    (void)state;
    compare_with_portable(gct_avx512_loops());
}

#define DECODE(text, values) decode(gct_fastest_decoding(), text, sizeof(text) - 1, values, 4)

static void the_format_pages_examples(void **state)
{
    (void)state;
    uint64_t got[4];
    assert_true(DECODE("\x00\x10\x20", got));
    assert_memory_equal(got, ((uint64_t[]){16, 32, 48, 64}), sizeof got);
    assert_true(DECODE("\x82\x0d\x10\x03\x01\xff\x00\x02", got));
    assert_memory_equal(got, ((uint64_t[]){16, 0, 8, 2056}), sizeof got);
}

static void bad_columns_are_refused(void **state)
{
    (void)state;
    uint64_t got[4];
    assert_false(DECODE("\x09\x10\x00\x01\x01\x01", got)); /* width */
    assert_false(DECODE("\x01\x10\x40\x01\x01\x01", got)); /* shift */
    assert_false(DECODE("\x80\xf0\x10", got));             /* no stored value */
    assert_false(DECODE("\x00\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01\x00", got)); /* varint */
    assert_false(DECODE("\x00\x80\x80\x80\x80\x80\x80\x80\x80\x80\x02\x00", got));     /* 2^64 */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_decode_to_their_values),
        cmocka_unit_test(avx512_gives_the_same_values),
        cmocka_unit_test(avx2_gives_the_same_bytes),
        cmocka_unit_test(avx512_gives_the_same_bytes),
        cmocka_unit_test(the_format_pages_examples),
        cmocka_unit_test(bad_columns_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
