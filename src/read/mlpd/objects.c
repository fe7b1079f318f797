/* Decodes heap objects with AVX2 and BMI2. In each field of these records, the last byte
 * is the only one below 0x80. So one mask of those bytes gives the bounds of all the fields.
 * layouts_heap.c has the portable code for the same records. */
#include "read/mlpd/objects.h"

#include "read/mlpd/record.h"

#ifdef __x86_64__

#include "read/mlpd/avx2.h"

#define TIMED_SINCE 13U
#define GENERATION_SINCE 16U
#define NUMBERS_TO_SIZE 5U /* the tag, time, object, vtable and size */

static const struct {
    uint64_t digits[9];
    uint64_t signs[9];
} tables = {DIGITS, SIGNS};

/* The numbers that end within the next 64 bytes. Those bytes may reach into the slack. */
struct numbers {
    const uint8_t *window;
    uint64_t ends; /* a bit for the end of each remaining number; 0 if any has over 8 bytes */
    uint64_t at;   /* the offset of the next number in the window */
};

AVX2 static inline struct numbers numbers_at(const uint8_t *bytes, const uint8_t *end)
{
    if (G_UNLIKELY(bytes >= end))
        return (struct numbers){bytes, 0, 0};
    uint64_t continued = top_bits(_mm256_loadu_si256((const void *)bytes),
                                  _mm256_loadu_si256((const void *)(bytes + HALF_BYTES)));
    /* This must compile to a branch. With a conditional move, the next record would have to wait
     * for the test. */
    if (__builtin_expect_with_probability(too_long(continued) != 0, 0, 0.9999))
        return (struct numbers){bytes, 0, 0};
    return (struct numbers){bytes, ~continued, 0};
}

AVX2 static inline uint64_t count_left(const struct numbers *numbers)
{
    return (uint64_t)_mm_popcnt_u64(numbers->ends);
}

AVX2 static inline uint64_t take(struct numbers *numbers, bool is_signed)
{
    uint64_t after = _tzcnt_u64(numbers->ends) + 1;
    uint64_t length = after - numbers->at;
    uint64_t number =
        _pext_u64(gct_mlpd_word_at(numbers->window + numbers->at), tables.digits[length]);
    numbers->ends = _blsr_u64(numbers->ends);
    numbers->at = after;
    return is_signed ? (number ^ tables.signs[length]) - tables.signs[length] : number;
}

/* Skips `count` numbers, which must be from 1 to count_left. */
AVX2 static inline void skip_numbers(struct numbers *numbers, uint64_t count)
{
    numbers->at = _tzcnt_u64(_pdep_u64(1ULL << (count - 1), numbers->ends)) + 1;
    numbers->ends = _pdep_u64(~1ULL << (count - 1), numbers->ends);
}

/* A generation is stored as a plain byte. It can be taken as a number only if its top bit is
 * clear. */
AVX2 static inline bool is_at_generation(const struct numbers *numbers)
{
    return numbers->ends >> numbers->at & 1;
}

/* Moves the window forward if it has fewer than `count` numbers left. Returns whether it then has
 * enough. */
AVX2 static inline bool have_left(struct numbers *numbers, uint64_t count, const uint8_t *end)
{
    if (G_LIKELY(count_left(numbers) >= count))
        return true;
    *numbers = numbers_at(numbers->window + numbers->at, end);
    return count_left(numbers) >= count;
}

/* Returns the end of the next `count` numbers, or NULL if they are unusual or incomplete. */
AVX2 static inline const uint8_t *end_after(struct numbers numbers, uint64_t count,
                                            const uint8_t *end)
{
    for (uint64_t left = 0; G_UNLIKELY(count > (left = count_left(&numbers))); count -= left) {
        if (left == 0)
            return NULL;
        numbers = numbers_at(numbers.window + WINDOW_BYTES - __builtin_clzll(numbers.ends), end);
    }
    skip_numbers(&numbers, count);
    return numbers.window + numbers.at <= end ? numbers.window + numbers.at : NULL;
}

AVX2 static inline __attribute__((always_inline)) size_t
skip_in_form(struct gct_mlpd_decoder *in, uint64_t before_time, bool has_generation)
{
    const uint64_t head_numbers = NUMBERS_TO_SIZE + has_generation + 1;
    struct gct_mlpd_decoder at = *in; /* a local copy can stay in registers */
    size_t events = 0;
    while (gct_mlpd_at_object(&at)) {
        const struct numbers record = numbers_at(at.next, at.end);
        if (count_left(&record) < head_numbers)
            break;
        struct numbers head = record;
        take(&head, false);
        uint64_t time = at.clock + take(&head, false);
        skip_numbers(&head, 2);
        bool has_head = take(&head, false) > 0;
        if (time >= before_time || (has_generation && !is_at_generation(&head)))
            break;
        /* Count from the start of the record again, so that finding the next record does not have
         * to wait for the fields above. */
        head = record;
        skip_numbers(&head, head_numbers - 1);
        uint64_t references = at.next[head.at];
        if (G_UNLIKELY(references >= 0x80))
            break;
        const uint8_t *end = end_after(record, head_numbers + 2 * references, at.end);
        if (!end)
            break;
        at.next = end;
        at.clock = time;
        events += has_head + references;
    }
    in->has_met_object |= at.next > in->next;
    in->next = at.next;
    in->clock = at.clock;
    return events;
}

AVX2 static size_t skip_objects(struct gct_mlpd_decoder *in, uint64_t before_time)
{
    return in->layout->version >= GENERATION_SINCE ? skip_in_form(in, before_time, true)
                                                   : skip_in_form(in, before_time, false);
}

static inline void begin_event(struct gct_event *event, const struct gct_mlpd_sink *sink,
                               uint64_t time, uint16_t kind, uint16_t present)
{
    event->entry = sink->entry + (uint64_t)(event - sink->events);
    event->time_ns = time - sink->origin;
    event->thread = sink->thread;
    event->kind = kind;
    event->worker = event->flags = 0;
    event->present = present;
}

AVX2 static size_t take_objects(struct gct_mlpd_decoder *in, uint64_t before_time,
                                struct gct_mlpd_sink sink)
{
    const bool has_generation = in->layout->version >= GENERATION_SINCE;
    const uint16_t present =
        (uint16_t)((GCT_MLPD_FIELD(snapshot_object, generation) << has_generation) - 1);
    const uint64_t pointer_mask = in->layout->pointer_mask;
    const uint64_t pointer_base = in->pointer_base;
    const uint64_t object_base = in->object_base;
    struct gct_mlpd_decoder at = *in;
    size_t count = 0;
    while (gct_mlpd_at_object(&at) && count < sink.capacity) {
        struct numbers numbers = numbers_at(at.next, at.end);
        if (count_left(&numbers) < NUMBERS_TO_SIZE + has_generation + 1)
            break;
        take(&numbers, false);
        uint64_t time = at.clock + take(&numbers, false);
        struct gct_event *event = &sink.events[count];
        struct gct_snapshot_object_fields *fields = &event->as.snapshot_object;
        begin_event(event, &sink, time, GCT_EV_snapshot_object, present);
        uint64_t object = (object_base + take(&numbers, true)) * 8 & pointer_mask;
        *fields = (struct gct_snapshot_object_fields){.obj = object};
        fields->vtable = (pointer_base + take(&numbers, true)) & pointer_mask;
        fields->size = take(&numbers, false);
        if (time >= before_time || (has_generation && !is_at_generation(&numbers)))
            break;
        fields->generation = has_generation ? (int64_t)take(&numbers, false) : 0;
        event += fields->size > 0;
        uint64_t left = take(&numbers, false);
        if (left >= sink.capacity - count)
            break;
        for (uint64_t offset = 0; left > 0 && have_left(&numbers, 2, at.end); left--, event++) {
            begin_event(event, &sink, time, GCT_EV_snapshot_reference,
                        (GCT_MLPD_FIELD(snapshot_reference, value) << 1) - 1);
            event->as.snapshot_reference = (struct gct_snapshot_reference_fields){.obj = object};
            event->as.snapshot_reference.offset = offset += take(&numbers, false);
            event->as.snapshot_reference.value =
                (object_base + take(&numbers, true)) * 8 & pointer_mask;
        }
        if (left > 0 || numbers.window + numbers.at > at.end)
            break;
        at.next = numbers.window + numbers.at;
        at.clock = time;
        count = (size_t)(event - sink.events);
    }
    in->has_met_object |= at.next > in->next;
    in->next = at.next;
    in->clock = at.clock;
    return count;
}

AVX2 static bool skip_many_numbers(struct gct_mlpd_decoder *in, uint64_t count)
{
    const uint8_t *end = end_after(numbers_at(in->next, in->end), count, in->end);
    if (end)
        in->next = end;
    return end != NULL;
}

bool gct_mlpd_skip_many_numbers(struct gct_mlpd_decoder *in, uint64_t count)
{
    return can_run(in) && skip_many_numbers(in, count);
}

size_t gct_mlpd_skip_objects(struct gct_mlpd_decoder *in, uint64_t before_time)
{
    return in->layout->version >= TIMED_SINCE && can_run(in)
               ? skip_objects(in, MIN(before_time, SAFE_TIME))
               : 0;
}

size_t gct_mlpd_take_objects(struct gct_mlpd_decoder *in, uint64_t before_time,
                             const struct gct_mlpd_sink *sink)
{
    return in->layout->version >= TIMED_SINCE && can_run(in)
               ? take_objects(in, MIN(before_time, SAFE_TIME), *sink)
               : 0;
}

#else

bool gct_mlpd_skip_many_numbers(struct gct_mlpd_decoder *in, uint64_t count)
{
    (void)in, (void)count;
    return false;
}

size_t gct_mlpd_skip_objects(struct gct_mlpd_decoder *in, uint64_t before_time)
{
    (void)in, (void)before_time;
    return 0;
}

size_t gct_mlpd_take_objects(struct gct_mlpd_decoder *in, uint64_t before_time,
                             const struct gct_mlpd_sink *sink)
{
    (void)in, (void)before_time, (void)sink;
    return 0;
}

#endif
