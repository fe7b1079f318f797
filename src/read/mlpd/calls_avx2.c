/* Decodes calls with AVX2 and BMI2. This makes `mprof-report` on a capture of calls nearly twice as
 * fast as the portable loops do.
 *
 * The record of a call has exactly three bytes below 0x80: its tag, and the last byte of each of
 * its two numbers. One mask of those bytes therefore gives the bounds of several records, and no
 * record has to wait for the one before it to be decoded. */
#include "read/mlpd/calls_avx2.h"

#include "read/mlpd/record.h"

#ifdef __x86_64__

#include "read/mlpd/avx2.h"

#define EVERY_THIRD_BIT 0x9249249249249249ULL
/* A window nearly always has this many calls, so the processor predicts the end of a loop over
 * them. */
#define CALLS_PER_WINDOW 10U

/* `kind`, `worker`, `flags` and `present`, to be stored at once. */
#define HEAD(name) (GCT_EV_##name | 1ULL << 48)
G_STATIC_ASSERT(offsetof(struct gct_event, present) == offsetof(struct gct_event, kind) + 6);
#define PACKED(name) (GCT_EV_##name - GCT_EV_method_enter)

enum product { NOTHING, EVENTS, PACKED_CALLS };

/* The tables are in one struct, so that one register can address them all. */
static const struct {
    uint64_t digits[9]; /* this and `signs` are indexed by the length of a number */
    uint64_t signs[9];
    uint64_t heads[0x34]; /* this and `packed_kinds` are indexed by tag */
    uint64_t packed_kinds[0x34];
} tables = {
    DIGITS,
    SIGNS,
    {[0x13] = HEAD(method_leave), [0x23] = HEAD(method_enter), [0x33] = HEAD(method_unwind)},
    {[0x13] = PACKED(method_leave), [0x23] = PACKED(method_enter), [0x33] = PACKED(method_unwind)}};

/* The next 64 bytes. Bit i of each mask describes byte i. */
struct window {
    __m256i halves[2];
    uint64_t continued; /* the bytes after which a number continues */
    uint64_t time_ends;
    /* The ends of the complete calls at the start of the window, up to anything unusual. */
    uint64_t call_ends;
};

AVX2 static inline __m256i match_tags(__m256i bytes)
{
    return _mm256_cmpeq_epi8(bytes | _mm256_set1_epi8(0x20), _mm256_set1_epi8(0x33)) |
           _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(0x23));
}

AVX2 static inline struct window look_at(const uint8_t *bytes, const uint8_t *end)
{
    __m256i low = _mm256_loadu_si256((const void *)bytes);
    __m256i high = _mm256_loadu_si256((const void *)(bytes + HALF_BYTES));
    uint64_t continued = top_bits(low, high);
    uint64_t ends = _bzhi_u64(~continued, (unsigned)MIN(end - bytes, WINDOW_BYTES));
    uint64_t call_ends = _pdep_u64(EVERY_THIRD_BIT << 2, ends);
    uint64_t unusual =
        too_long(continued) | ((call_ends << 1 | 1) & ~top_bits(match_tags(low), match_tags(high)));
    return (struct window){{low, high},
                           continued,
                           _pdep_u64(EVERY_THIRD_BIT << 1, ends),
                           call_ends & (unusual - 1) & ~unusual};
}

/* Adds up the 7-bit digits in those bytes of `half` that the mask selects. Returns four partial
 * sums. */
AVX2 static inline __m256i sum_digits(__m256i half, uint64_t mask)
{
    const __m256i bits = _mm256_set1_epi64x((long long)0x8040201008040201);
    const __m256i spread =
        _mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
    __m256i chosen = _mm256_shuffle_epi8(_mm256_set1_epi32((int)mask), spread) & bits;
    return _mm256_sad_epu8(half & _mm256_set1_epi8(0x7f) & _mm256_cmpeq_epi8(chosen, bits),
                           _mm256_setzero_si256());
}

/* Returns the sum of the time steps of a window's calls. It adds all their first digits, then all
 * their second digits, and so on, without separating the calls. */
AVX2 static inline uint64_t sum_times(const struct window *window, unsigned bytes)
{
    __m256i sums = _mm256_setzero_si256();
    uint64_t digits = _bzhi_u64((window->call_ends << 1 | 1) << 1, bytes);
    for (int shift = 0; shift <= 7 || digits != 0; shift += 7) {
        sums += _mm256_slli_epi64(sum_digits(window->halves[0], digits) +
                                      sum_digits(window->halves[1], digits >> HALF_BYTES),
                                  shift);
        digits = (digits & window->continued) << 1;
    }
    __m128i pair = _mm256_castsi256_si128(sums) + _mm256_extracti128_si256(sums, 1);
    return (uint64_t)(pair[0] + pair[1]);
}

/* Skips whole windows, without following methods. The last few calls before `before_time` are left
 * over. This makes `allocs` on a capture of calls about 1.5 times as fast. */
AVX2 static size_t skip_windows(struct gct_mlpd_decoder *in, uint64_t before_time)
{
    const uint8_t *next = in->next;
    uint64_t clock = in->clock;
    size_t count = 0;
    for (struct window window; (window = look_at(next, in->end)).call_ends != 0;) {
        unsigned bytes = WINDOW_BYTES - (unsigned)__builtin_clzll(window.call_ends);
        uint64_t time = clock + sum_times(&window, bytes);
        if (time >= before_time)
            break;
        clock = time;
        next += bytes;
        count += (size_t)_mm_popcnt_u64(window.call_ends);
    }
    in->next = next;
    in->clock = clock;
    return count;
}

AVX2 static inline __attribute__((always_inline)) size_t decode_calls(struct gct_mlpd_decoder *in,
                                                                      uint64_t before_time,
                                                                      enum product product,
                                                                      struct gct_mlpd_sink sink)
{
    const uint64_t pointer_mask = in->layout->pointer_mask;
    const uint64_t first_entry = sink.entry;
    const uint8_t *next = in->next;
    /* If the clock is before the origin, this subtraction wraps. Adding the first record's step
     * makes it right again. */
    uint64_t time_ns = in->clock - sink.origin;
    const uint64_t before_ns = before_time - sink.origin;
    uint64_t method = in->method;
    for (uint64_t wanted = 1; wanted != 0;) {
        struct window window = look_at(next, in->end);
        size_t capacity = MIN(CALLS_PER_WINDOW, sink.capacity - (sink.entry - first_entry));
        uint64_t call_ends = wanted = _pdep_u64((1U << capacity) - 1, window.call_ends);
        uint64_t at = 0;
        for (; call_ends != 0; call_ends = _blsr_u64(call_ends)) {
            uint64_t time_end = _tzcnt_u64(window.time_ends);
            uint64_t call_end = _tzcnt_u64(call_ends);
            window.time_ends = _blsr_u64(window.time_ends);
            uint64_t step =
                _pext_u64(gct_mlpd_word_at(next + at + 1), tables.digits[time_end - at]);
            if (G_UNLIKELY(time_ns + step >= before_ns)) {
                wanted = 0;
                break;
            }
            time_ns += step;
            uint64_t length = call_end - time_end;
            step = _pext_u64(gct_mlpd_word_at(next + time_end + 1), tables.digits[length]);
            method += (step ^ tables.signs[length]) - tables.signs[length];
            if (product == PACKED_CALLS) {
                *sink.packed++ = (struct gct_packed_call){(time_ns << GCT_CALL_KIND_BITS) +
                                                              tables.packed_kinds[next[at]],
                                                          method & pointer_mask};
            } else if (product == EVENTS) {
                struct gct_event *event = sink.events++;
                event->entry = sink.entry;
                event->time_ns = time_ns;
                event->thread = sink.thread;
                memcpy((char *)event + offsetof(struct gct_event, kind), &tables.heads[next[at]],
                       sizeof *tables.heads);
                event->as.method_enter.method = method & pointer_mask;
            }
            sink.entry++;
            at = call_end + 1;
        }
        next += at;
    }
    in->next = next;
    in->clock = time_ns + sink.origin;
    in->method = method;
    return sink.entry - first_entry;
}

AVX2 static size_t skip_calls(struct gct_mlpd_decoder *in, uint64_t before_time)
{
    size_t count = in->follows_methods ? 0 : skip_windows(in, before_time);
    if (!gct_mlpd_at_call(in))
        return count;
    return count +
           decode_calls(in, before_time, NOTHING, (struct gct_mlpd_sink){.capacity = SIZE_MAX});
}

AVX2 static size_t take_calls(struct gct_mlpd_decoder *in, uint64_t before_time,
                              const struct gct_mlpd_sink *sink)
{
    if (before_time <= sink->origin)
        return 0;
    return sink->packed ? decode_calls(in, before_time, PACKED_CALLS, *sink)
                        : decode_calls(in, before_time, EVENTS, *sink);
}

size_t gct_mlpd_skip_calls_avx2(struct gct_mlpd_decoder *in, uint64_t before_time)
{
    return can_run(in) ? skip_calls(in, before_time) : 0;
}

size_t gct_mlpd_take_calls_avx2(struct gct_mlpd_decoder *in, uint64_t before_time,
                                const struct gct_mlpd_sink *sink)
{
    return can_run(in) ? take_calls(in, before_time, sink) : 0;
}

#else

size_t gct_mlpd_skip_calls_avx2(struct gct_mlpd_decoder *in, uint64_t before_time)
{
    (void)in, (void)before_time;
    return 0;
}

size_t gct_mlpd_take_calls_avx2(struct gct_mlpd_decoder *in, uint64_t before_time,
                                const struct gct_mlpd_sink *sink)
{
    (void)in, (void)before_time, (void)sink;
    return 0;
}

#endif
