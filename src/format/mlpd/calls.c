/* Each of these records has exactly three bytes below 0x80: its tag and the last byte of each of
 * its two numbers. One mask of those bytes therefore gives the bounds of several records, and no
 * record has to wait for the one before it to be decoded. */
#include "format/mlpd/calls.h"

#ifdef __x86_64__

#include <immintrin.h>

#define BMI __attribute__((target("avx2,bmi,bmi2")))
#define WINDOW_BYTES 64
/* Nearly always within a window, so that the loop's end is predicted. */
#define CALLS_PER_WINDOW 8U

/* `kind`, `worker`, `flags` and `present`, to be stored at once. */
#define HEAD(name) (GCT_EV_##name | 1ULL << 48)
G_STATIC_ASSERT(offsetof(struct gct_event, present) == offsetof(struct gct_event, kind) + 6);
static const uint64_t heads[256] = {
    [0x13] = HEAD(method_leave), [0x23] = HEAD(method_enter), [0x33] = HEAD(method_unwind)};

/* By the length of a number, less one. */
static const uint64_t digits[8] = {
    0x7f,         0x7f7f,         0x7f7f7f,         0x7f7f7f7f,
    0x7f7f7f7f7f, 0x7f7f7f7f7f7f, 0x7f7f7f7f7f7f7f, 0x7f7f7f7f7f7f7f7f};
static const uint64_t signs[8] = {1ULL << 6,  1ULL << 13, 1ULL << 20, 1ULL << 27,
                                  1ULL << 34, 1ULL << 41, 1ULL << 48, 1ULL << 55};

BMI static inline uint64_t find_ends(const uint8_t *window, ptrdiff_t length)
{
    uint32_t low = (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)window));
    uint32_t high = (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)(window + 32)));
    return _bzhi_u64(~((uint64_t)high << 32 | low), (unsigned)MIN(length, WINDOW_BYTES));
}

BMI static inline __attribute__((always_inline)) size_t
run_calls(struct gct_mlpd_decoder *in, uint64_t before_time, bool follows_methods,
          const struct gct_mlpd_call_sink *to)
{
    const struct gct_mlpd_call_sink sink = to ? *to : (struct gct_mlpd_call_sink){.room = SIZE_MAX};
    const uint64_t pointer_mask = in->layout->pointer_mask;
    const uint8_t *window = in->next;
    uint64_t clock = in->clock;
    uint64_t method = in->method;
    struct gct_event *event = sink.events;
    size_t count = 0;
    for (uint64_t at = 1; at > 0; window += at) {
        uint64_t ends = find_ends(window, in->end - window);
        size_t last = count + MIN(CALLS_PER_WINDOW, sink.room - count);
        for (at = 0; count < last; count++) {
            uint64_t head = heads[window[at]];
            ends = _blsr_u64(ends);
            uint64_t time_end = _tzcnt_u64(ends);
            ends = _blsr_u64(ends);
            uint64_t method_end = _tzcnt_u64(ends);
            uint64_t time_more = time_end - at - 1;
            uint64_t method_more = method_end - time_end - 1;
            if (head == 0 || ends == 0 || (time_more | method_more) >= G_N_ELEMENTS(digits))
                break;
            uint64_t time = clock + _pext_u64(gct_mlpd_word_at(window + at + 1), digits[time_more]);
            if (time >= before_time)
                break;
            clock = time;
            if (follows_methods) {
                uint64_t step =
                    _pext_u64(gct_mlpd_word_at(window + time_end + 1), digits[method_more]);
                method += (step ^ signs[method_more]) - signs[method_more];
            }
            if (to) {
                event->entry = sink.entry + count;
                event->time_ns = time - sink.origin;
                event->thread = sink.thread;
                memcpy((char *)event + offsetof(struct gct_event, kind), &head, sizeof head);
                event->as.method_enter.method = method & pointer_mask;
                event++;
            }
            ends = _blsr_u64(ends);
            at = method_end + 1;
        }
    }
    in->next = window;
    in->clock = clock;
    in->method = method;
    return count;
}

BMI static size_t skip_calls(struct gct_mlpd_decoder *in, uint64_t before_time)
{
    return in->follows_methods ? run_calls(in, before_time, true, NULL)
                               : run_calls(in, before_time, false, NULL);
}

BMI __attribute__((nonnull)) static size_t
take_calls(struct gct_mlpd_decoder *in, uint64_t before_time, const struct gct_mlpd_call_sink *sink)
{
    return run_calls(in, before_time, true, sink);
}

/* The first two Zen designs have pext only as slow microcode. */
static bool can_run(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           !__builtin_cpu_is("amdfam17h");
}

/* Below this, no step of up to 56 bits can make the clock wrap. */
#define SAFE_TIME (1ULL << 63)

size_t gct_mlpd_skip_calls(struct gct_mlpd_decoder *in, uint64_t before_time)
{
    return in->clock < SAFE_TIME && can_run() ? skip_calls(in, MIN(before_time, SAFE_TIME)) : 0;
}

size_t gct_mlpd_take_calls(struct gct_mlpd_decoder *in, uint64_t before_time,
                           const struct gct_mlpd_call_sink *sink)
{
    return in->clock < SAFE_TIME && can_run() ? take_calls(in, MIN(before_time, SAFE_TIME), sink)
                                              : 0;
}

#else

size_t gct_mlpd_skip_calls(struct gct_mlpd_decoder *in, uint64_t before_time)
{
    (void)in, (void)before_time;
    return 0;
}

size_t gct_mlpd_take_calls(struct gct_mlpd_decoder *in, uint64_t before_time,
                           const struct gct_mlpd_call_sink *sink)
{
    (void)in, (void)before_time, (void)sink;
    return 0;
}

#endif
