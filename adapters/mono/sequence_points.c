/* Decodes the sequence points of compiled code; see sequence_points.h.
 *
 * Mono's API gives an IL offset only during a slow kind of stack walk, which a signal handler may
 * not make. So we read the private table, whose form is the same in all of Mono 6. If two threads
 * compile a method at once, Mono frees one of the two tables and leaves the pointer to it. Nothing
 * that we read is therefore trusted. */
#include "sequence_points.h"

#include "../common/bytes.h"
#include "../common/readable.h"

#include <mono/metadata/appdomain.h>
#include <stdlib.h>
#include <string.h>

/* The start of Mono's MonoJitInfo. */
struct jit_info {
    MonoMethod *method;
    void *next;
    void *code_start;
    uint32_t unwind_info;
    int code_size;
    uint32_t flags;
    void *gc_info;
    const uint8_t *sequence_points;
};

/* The table begins with a LEB128 number, which has the size of its data above two flags. The data
 * follows, or else a pointer to it. */
#define FOR_DEBUGGER 1U /* the data has a different form */
#define DATA_FOLLOWS 2U
#define FLAG_BITS 2U
#define MAX_HEADER_BYTES 4U

/* A point is two LEB128 numbers: the signed steps of the IL offset and of the native offset. */
#define MIN_POINT_BYTES 2U
#define MAX_POINT_BYTES 8U

bool gct_mono_has_sequence_points(const char *version)
{
    return strncmp(version, "6.", 2) == 0;
}

/* Returns the address of the table's data and sets `size`, or returns 0. */
static uintptr_t find_data(struct gct_readable_range *known, uintptr_t table, size_t *size)
{
    uint8_t copy[MAX_HEADER_BYTES + sizeof table];
    struct gct_bytes bytes = {copy, gct_copy_readable(known, table, copy, sizeof copy), false};
    uint64_t header = gct_take_leb128(&bytes);
    if (bytes.is_bad || header & FOR_DEBUGGER)
        return 0;
    *size = (size_t)(header >> FLAG_BITS);
    if (header & DATA_FOLLOWS)
        return table + (uintptr_t)(bytes.next - copy);
    uintptr_t data = 0;
    if (bytes.left >= sizeof data)
        memcpy(&data, bytes.next, sizeof data);
    return data;
}

/* The sign is in the lowest bit. A negative result wraps around. */
static uint32_t take_step(struct gct_bytes *data)
{
    uint32_t number = (uint32_t)gct_take_leb128(data);
    return number >> 1 ^ -(number & 1);
}

/* Returns how many points there are, or 0 if they cannot be those of this code. */
static size_t decode(struct gct_bytes data, size_t il_size, uint32_t code_size,
                     struct gct_mono_sequence_point *points)
{
    struct gct_mono_sequence_point point = {0};
    size_t count = 0;
    while (gct_has_bytes(&data)) {
        point.il_offset += take_step(&data);
        uint32_t step = take_step(&data);
        if (data.is_bad || point.il_offset > il_size || step > code_size - point.native_offset)
            return 0;
        point.native_offset += step;
        points[count++] = point;
    }
    return count;
}

struct gct_mono_sequence_point *gct_mono_read_sequence_points(MonoJitInfo *code, size_t il_size,
                                                              size_t *count)
{
    const struct jit_info *info = (const void *)code;
    if (info->code_start != mono_jit_info_get_code_start(code) ||
        info->code_size != mono_jit_info_get_code_size(code) || !info->sequence_points)
        return NULL;
    struct gct_readable_range known = {0};
    size_t size = 0;
    uintptr_t data = find_data(&known, (uintptr_t)info->sequence_points, &size);
    if (data == 0 || size < MIN_POINT_BYTES || size / MAX_POINT_BYTES > il_size + 1)
        return NULL;
    uint8_t *copy = malloc(size);
    struct gct_mono_sequence_point *points = malloc(size / MIN_POINT_BYTES * sizeof *points);
    *count = 0;
    if (copy && points && gct_copy_readable(&known, data, copy, size) == size)
        *count = decode((struct gct_bytes){copy, size, false}, il_size, (uint32_t)info->code_size,
                        points);
    free(copy);
    if (*count > 0)
        return points;
    free(points);
    return NULL;
}
