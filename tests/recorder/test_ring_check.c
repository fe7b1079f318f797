/* Tests that gct_ring_check accepts the rings that the recorder writes, and names each broken
 * invariant. */
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include "record/thread.h"

#include <string.h>

#define CAPACITY 32U

struct small_ring {
    struct gct_ring_state state;
    uint64_t words[CAPACITY];
    size_t tail;
};

/* The positions in the ring that make_ring builds. Its records wrap around the end. */
enum {
    FIRST_CONTEXT = 20,
    FIRST_EVENT = 24,
    WRAP = 28,
    SECOND_CONTEXT = 0,
    LAST_EVENT = 4,
    HEAD = 6
};

static void put_context(struct small_ring *ring, size_t position, uint64_t sequence)
{
    const struct gct_context_record context = {.header = GCT_CONTEXT_RECORD_HEADER,
                                               .sequence = sequence};
    memcpy(ring->words + position, &context, sizeof context);
}

static void set_checkpoint(struct small_ring *ring, uint64_t position)
{
    ring->state.checkpoints[0].position = position;
    ring->state.checkpoints[0].checksum = gct_checkpoint_checksum(&ring->state.checkpoints[0]);
}

static void make_ring(struct small_ring *ring)
{
    memset(ring, 0, sizeof *ring);
    ring->tail = FIRST_CONTEXT;
    ring->state.base = (uintptr_t)ring->words;
    ring->state.capacity = CAPACITY;
    ring->state.head.pointer = ring->words + HEAD;
    ring->state.checkpoints[1].drains = GCT_CHECKPOINT_UNUSED;
    set_checkpoint(ring, FIRST_CONTEXT);
    put_context(ring, FIRST_CONTEXT, 5);
    ring->words[FIRST_EVENT] = GCT_RECORD_HEADER(GCT_EV_alloc, 4);
    ring->words[WRAP] = GCT_WRAP_HEADER;
    put_context(ring, SECOND_CONTEXT, 6);
    ring->words[LAST_EVENT] = GCT_RECORD_HEADER(GCT_EV_heap_size, 2);
}

static enum gct_ring_fault check_small(const struct small_ring *ring)
{
    return gct_ring_check(&ring->state, ring->words, CAPACITY, ring->tail);
}

#define EXPECT_AFTER(change, fault) \
    make_ring(&ring);               \
    (change);                       \
    assert_int_equal(check_small(&ring), GCT_RING_##fault)

static void each_broken_invariant_is_named(void **state)
{
    (void)state;
    struct small_ring ring;
    EXPECT_AFTER((void)0, SOUND);
    EXPECT_AFTER(ring.tail = HEAD, SOUND);
    EXPECT_AFTER(put_context(&ring, SECOND_CONTEXT, 5), SOUND);

    EXPECT_AFTER(ring.state.base += 8, BAD_GEOMETRY);
    EXPECT_AFTER(ring.state.capacity++, BAD_GEOMETRY);

    EXPECT_AFTER(ring.state.head.pointer = NULL, BAD_POSITION);
    EXPECT_AFTER(ring.state.head.pointer = ring.words + CAPACITY, BAD_POSITION);
    EXPECT_AFTER(ring.state.head.address++, BAD_POSITION);
    EXPECT_AFTER(ring.tail = CAPACITY, BAD_POSITION);

    EXPECT_AFTER(ring.state.checkpoints[0].position++, BAD_CHECKPOINT);
    EXPECT_AFTER(set_checkpoint(&ring, CAPACITY), BAD_CHECKPOINT);
    EXPECT_AFTER(ring.state.checkpoints[0].drains = GCT_CHECKPOINT_UNUSED, BAD_CHECKPOINT);

    EXPECT_AFTER(ring.state.head.pointer--, BAD_RECORD);
    EXPECT_AFTER(ring.words[WRAP] = 0, BAD_RECORD);
    EXPECT_AFTER(ring.words[WRAP] = GCT_RECORD_HEADER(GCT_EV_alloc, CAPACITY - WRAP), BAD_RECORD);
    EXPECT_AFTER(ring.words[LAST_EVENT] = GCT_WRAP_HEADER, BAD_RECORD);
    EXPECT_AFTER(ring.words[LAST_EVENT] = GCT_RECORD_HEADER(GCT_EV_alloc, 0), BAD_RECORD);
    EXPECT_AFTER(ring.words[FIRST_EVENT] |= 1ULL << 40, BAD_RECORD);

    EXPECT_AFTER(put_context(&ring, SECOND_CONTEXT, 4), BAD_SEQUENCE);
}

static enum gct_ring_fault check_own_ring(void)
{
    const struct gct_ring *ring = &gct_self.rings->rings[GCT_RING_MAIN];
    return gct_ring_check(ring->state, ring->words, ring->capacity, ring->tail);
}

/* Each step leaves its events in the ring while the drain is stalled. Together the steps go round
 * the ring more than once. */
static void check_while_writing(void)
{
    const uint64_t step = RINGFUL / 20;
    for (uint64_t first = 0; first < 2 * RINGFUL; first += step) {
        stall_drain();
        emit_range(0, first, first + step);
        gct_emit_heap_size(0);
        assert_int_equal(check_own_ring(), GCT_RING_SOUND);

        uint64_t *last_header = *gct_self.head - 2;
        *last_header = ~*last_header;
        assert_int_equal(check_own_ring(), GCT_RING_BAD_RECORD);
        *last_header = ~*last_header;
        release_drain();
        wait_for_drain();
    }
}

static void a_recorded_ring_is_sound_until_a_wild_store_hits_it(void **state)
{
    (void)state;
    run_host(OBJECTS(), check_while_writing);
    run_host(OBJECTS(.order = GCT_ORDER_EXACT), check_while_writing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_broken_invariant_is_named),
        SCRATCH_TEST(a_recorded_ring_is_sound_until_a_wild_store_hits_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
