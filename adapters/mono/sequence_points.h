/* Reads the JIT's table of the IL offsets from which a method's machine code came. Mono makes that
 * table for its own stack traces, even without `--debug`, and precompiled code has it too.
 *
 * There is a sequence point wherever the IL's evaluation stack is empty, and after each call.
 * Inlined methods have none, so their code belongs to the point before their call. */
#ifndef GCT_MONO_SEQUENCE_POINTS_H
#define GCT_MONO_SEQUENCE_POINTS_H

#include <mono/metadata/object.h>
#include <stdbool.h>

struct gct_mono_sequence_point {
    uint32_t native_offset;
    uint32_t il_offset;
};

/* Whether this version of Mono is known to keep the table where we look for it. */
bool gct_mono_has_sequence_points(const char *version);

/* Returns the points by ascending native offset, and sets `count`. The caller frees them. Returns
 * NULL if there is no valid table for a method with `il_size` bytes of IL. */
struct gct_mono_sequence_point *gct_mono_read_sequence_points(MonoJitInfo *code, size_t il_size,
                                                              size_t *count);

#endif
