/* The inline part of <gctrail/record.h>. Include that header, and not this one. The structs here
 * are compiled into the programs that record, so their layout never changes, but those programs
 * should not use them directly. */
#ifndef GCTRAIL_RECORD_INLINE_H
#define GCTRAIL_RECORD_INLINE_H

#include <gctrail/address.h>
#include <gctrail/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The gate, which is the word that every event reads first, and which therefore has a cache line to
 * itself. Its low bits say which levels are being recorded. The other bits hold the epoch, a
 * counter that orders the events of different threads. Each step of the epoch adds more to the word
 * than the size of a ring. */
struct gct_gate_line {
    uint64_t word __attribute__((aligned(64)));
};

/* A thread's write cursor, through which inline code appends events to the thread's ring. `*head`
 * is the address for the next record, and `head` can always be dereferenced.
 *
 * `bound` is the sum of two numbers: the gate as the thread last saw it, and the first address at
 * which a record of fixed size might not fit. One comparison with `bound` therefore tests both that
 * there is room and that the epoch is unchanged. */
struct gct_lane_state {
    uint64_t bound;
    uint64_t **head;
    uint64_t bytes_before_sample;
};

/* The symbol is weak so that the linker does not copy it into the program. The library keeps it on
 * a page that the kernel clears in the child of a raw clone. */
extern GCT_API struct gct_gate_line gct_gate __attribute__((weak));
extern GCT_API __thread struct gct_lane_state gct_lane __attribute__((tls_model("initial-exec")));

GCT_API uint64_t gct_sample_slowly(size_t size);
GCT_API void gct_emit_call(unsigned kind, uint64_t method);

#define GCT_INLINE static inline __attribute__((always_inline))
#define GCT_LEVEL_BIT(level) (1U << (level))
#define GCT_RECORD_HEADER(kind, words) ((uint64_t)(kind) | (uint64_t)(words) << 16)
#define GCT_SAMPLE_BYTES 65536U

#ifdef GCT_NO_OBJECT_EVENTS
#define GCT_COMPILED_LEVEL GCT_LEVEL_SAMPLED
/* An empty function would still have its arguments evaluated. This only checks their types. */
#define GCT_PER_OBJECT(call) (0 ? (call) : (void)0)
#else
#define GCT_PER_OBJECT(call) call
#define GCT_COMPILED_LEVEL GCT_LEVEL_OBJECTS
#endif

/* Returns whether events of this level are being recorded. Test it before an event whose arguments
 * are costly to compute. The load is relaxed because the answer is only a hint: emitting the event
 * tests the gate again. */
GCT_INLINE bool gct_wants(enum gct_level level)
{
    return level <= GCT_COMPILED_LEVEL &&
           (__atomic_load_n(&gct_gate.word, __ATOMIC_RELAXED) & GCT_LEVEL_BIT(level)) != 0;
}

/* Decides whether to sample an allocation. Call it for every allocation, and if the result is not
 * 0, emit alloc_sample with the result as its weight. The weights of any set of objects add up to
 * an unbiased estimate of their bytes. A signal handler may not call it. */
GCT_INLINE uint64_t gct_sample(size_t size)
{
    if (!gct_wants(GCT_LEVEL_SAMPLED))
        return 0;
    if (__builtin_expect(size < gct_lane.bytes_before_sample && size < GCT_SAMPLE_BYTES, 1)) {
        gct_lane.bytes_before_sample -= size;
        return 0;
    }
    return gct_sample_slowly(size);
}

/* An event's shape is its number of fields, plus GCT_VARIABLE for each text or list. */
#define GCT_VARIABLE 16

/* For each field type TYPE, this defines gct_TYPE_parameter, the C type that gct_emit_NAME takes
 * for such a field, and the function gct_TYPE, which turns that into a gct_value. */
#define GCT_FIELD_TYPE(name, shape, parameter, member, conversion) \
    enum { GCT_SHAPE_OF_##name = (shape) };                        \
    typedef parameter gct_##name##_parameter;                      \
    GCT_INLINE gct_value gct_##name(parameter from)                \
    {                                                              \
        gct_value value = {0};                                     \
        value.member = (conversion);                               \
        return value;                                              \
    }
GCT_FIELD_TYPE(addr, 1, gct_address, u, (uintptr_t)(const void *)from)
GCT_FIELD_TYPE(vtable, 1, gct_address, u, (uintptr_t)(const void *)from)
GCT_FIELD_TYPE(u64, 1, uint64_t, u, from)
GCT_FIELD_TYPE(i64, 1, int64_t, i, from)
GCT_FIELD_TYPE(flag, 1, int64_t, i, from)
GCT_FIELD_TYPE(f64, 1, double, f, from)
GCT_FIELD_TYPE(text, 1 + GCT_VARIABLE, const char *, text, from)
GCT_FIELD_TYPE(list, 1 + GCT_VARIABLE, const struct gct_u64_list *, list, from)
#undef GCT_FIELD_TYPE

enum { GCT_SHAPE_OF_void = 0 };
typedef void gct_void_parameter;
#define gct_void() gct_u64(0)

/* Returns whether the write cursor allows a record at this address. The load is relaxed because
 * only this thread and its signal handlers store to `bound`. */
GCT_INLINE bool gct_lane_takes(const uint64_t *record, uint64_t gate)
{
    return (uintptr_t)record + gate < __atomic_load_n(&gct_lane.bound, __ATOMIC_RELAXED);
}

/* The fast path, for an event that reads no clock and has no text or list. */
GCT_INLINE void gct_emit_plain(unsigned kind, enum gct_level level, const gct_value *values,
                               size_t count)
{
    size_t i; /* declared here for collectors that are written in C89 */
    /* A relaxed load is enough. Whatever orders this event after another thread's phase event also
     * makes the epoch of that event visible here. */
    uint64_t gate = __atomic_load_n(&gct_gate.word, __ATOMIC_RELAXED);
    /* The level is declared only a little more likely to be off than on, so that the compiler moves
     * neither branch out of line. */
    if (level > GCT_COMPILED_LEVEL ||
        __builtin_expect_with_probability(!(gate & GCT_LEVEL_BIT(level)), 1, 0.67))
        return;
    uint64_t **head = gct_lane.head;
    uint64_t *record = *head;
    if (__builtin_expect(gct_lane_takes(record, gate), 1)) {
        record[0] = GCT_RECORD_HEADER(kind, 1 + count);
#pragma GCC unroll 8
        for (i = 0; i < count; i++)
            record[1 + i] = values[i].u;
        /* This release pairs with the acquire by which the recorder's thread reads the head, so
         * that it sees the whole record. If this thread dies before the store, the record is
         * ignored. */
        __atomic_store_n(head, record + 1 + count, __ATOMIC_RELEASE);
        return;
    }
    /* The slow path gets a copy. Taking the address of the values themselves would keep them out of
     * registers on the fast path too. */
    gct_value copy[GCT_MAX_FIELDS];
#pragma GCC unroll 8
    for (i = 0; i < count; i++)
        copy[i] = values[i];
    gct_emit(kind, copy, count);
}

GCT_INLINE bool gct_is_call(unsigned kind)
{
    return kind == GCT_EV_method_enter || kind == GCT_EV_method_leave ||
           kind == GCT_EV_method_unwind;
}

GCT_INLINE void gct_emit_any(unsigned kind, enum gct_level level, enum gct_timing timing,
                             const gct_value *values, size_t shape)
{
    if (timing == GCT_TIMING_PLAIN && shape < GCT_VARIABLE)
        gct_emit_plain(kind, level, values, shape);
    else if (gct_wants(level) && gct_is_call(kind))
        gct_emit_call(kind, values[0].u);
    else if (gct_wants(level))
        gct_emit(kind, values, shape % GCT_VARIABLE);
}

/* An emitter needs its event's fields in several forms: as parameters, as values and as a shape. So
 * the fields are passed as a sequence (type, name)(type, name). Each pair of macros below walks
 * that sequence, with A expanding to a call of B and B to a call of A. An event without fields has
 * the single pseudo-field (void, ). */
/* clang-format off */
#define GCT_AS_PAIR(type, name) (type, name)
#define GCT_WALK(...) GCT_WALK_TO_END(__VA_ARGS__)
#define GCT_WALK_TO_END(...) __VA_ARGS__##_END
#define GCT_REST(...) GCT_WITHOUT_FIRST(__VA_ARGS__)
#define GCT_WITHOUT_FIRST(first, ...) __VA_ARGS__

#define GCT_PARAMETERS(fields) GCT_REST(GCT_WALK(GCT_PARAMETER_A fields))
#define GCT_PARAMETER_A(type, name) , gct_##type##_parameter name GCT_PARAMETER_B
#define GCT_PARAMETER_B(type, name) , gct_##type##_parameter name GCT_PARAMETER_A
#define GCT_PARAMETER_A_END
#define GCT_PARAMETER_B_END

#define GCT_VALUES(fields) {GCT_WALK(GCT_VALUE_A fields)}
#define GCT_VALUE_A(type, name) gct_##type(name), GCT_VALUE_B
#define GCT_VALUE_B(type, name) gct_##type(name), GCT_VALUE_A
#define GCT_VALUE_A_END
#define GCT_VALUE_B_END

/* Computes the event's shape. */
#define GCT_SHAPE(fields) (GCT_WALK(GCT_SHAPE_A fields))
#define GCT_SHAPE_A(type, name) (size_t)GCT_SHAPE_OF_##type + GCT_SHAPE_B
#define GCT_SHAPE_B(type, name) (size_t)GCT_SHAPE_OF_##type + GCT_SHAPE_A
#define GCT_SHAPE_A_END 0
#define GCT_SHAPE_B_END 0

#define GCT_AS_EMITTERS(id, name, family, timing, level, match, fields, meaning) \
    GCT_INLINE void gct_emit_##name(GCT_PARAMETERS(fields)) \
    { \
        const gct_value values[] = GCT_VALUES(fields); \
        gct_emit_any(id, GCT_LEVEL_##level, GCT_TIMING_##timing, values, GCT_SHAPE(fields)); \
    } \
    GCT_INLINE void gct_signal_##name(GCT_PARAMETERS(fields)) \
    { \
        const gct_value values[] = GCT_VALUES(fields); \
        if (gct_wants(GCT_LEVEL_##level)) \
            gct_signal_emit(id, values, GCT_SHAPE(fields) % GCT_VARIABLE); \
    }

GCT_EVENTS(GCT_AS_EMITTERS, GCT_AS_PAIR, GCT_SKIP_FIELD, (void, ))
/* clang-format on */

#ifndef __cplusplus
#define gct_addr(from) gct_addr(GCT_ADDRESS(from))
#define gct_vtable(from) gct_vtable(GCT_ADDRESS(from))
#endif

#ifdef __cplusplus
}
#endif

#endif
