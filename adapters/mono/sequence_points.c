/* Decodes the sequence points of compiled code; see sequence_points.h.
 *
 * Mono's API gives an IL offset only during a slow kind of stack walk, which a signal handler may
 * not make. So we read the private table, whose form is the same in all of Mono 6. If two threads
 * compile a method at once, Mono frees one of the two tables and leaves the pointer to it. Nothing
 * that we read is therefore trusted. */
#include "sequence_points.h"

#include <mono/jit/jit.h>
#include <mono/metadata/appdomain.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

/* A point is two LEB128 numbers: the signed steps of the IL offset and of the native offset. */
#define MIN_POINT_BYTES 2U
#define MAX_POINT_BYTES 8U

bool gct_mono_has_sequence_points(void)
{
    char *build = mono_get_runtime_build_info();
    bool is_known = strncmp(build, "6.", 2) == 0;
    mono_free(build);
    return is_known;
}

/* Reads memory that may have been freed, or even unmapped. */
struct cursor {
    uintptr_t next;
    uintptr_t mapped_until; /* `next` needs no check while it is below this */
    bool is_bad;
};

static __attribute__((no_sanitize("address"))) uint8_t take_byte(struct cursor *cursor)
{
    if (cursor->next >= cursor->mapped_until && !cursor->is_bad) {
        uintptr_t page_bytes = (uintptr_t)getpagesize();
        uintptr_t page = cursor->next & ~(page_bytes - 1);
        unsigned char is_resident = 0;
        cursor->is_bad = mincore((void *)page, 1, &is_resident) != 0;
        cursor->mapped_until = page + page_bytes;
    }
    return cursor->is_bad ? 0 : *(const volatile uint8_t *)cursor->next++;
}

static uint32_t take_number(struct cursor *cursor)
{
    uint32_t number = 0;
    for (unsigned shift = 0; shift < 28; shift += 7) {
        uint8_t byte = take_byte(cursor);
        number |= (byte & 0x7fU) << shift;
        if (byte < 0x80)
            return number;
    }
    cursor->is_bad = true;
    return 0;
}

/* The sign is in the lowest bit. A negative result wraps around. */
static uint32_t take_step(struct cursor *cursor)
{
    uint32_t number = take_number(cursor);
    return number >> 1 ^ -(number & 1);
}

static void follow_pointer(struct cursor *cursor)
{
    uint8_t pointer[sizeof cursor->next];
    for (size_t i = 0; i < sizeof pointer; i++)
        pointer[i] = take_byte(cursor);
    memcpy(&cursor->next, pointer, sizeof pointer);
    cursor->mapped_until = 0;
}

/* Returns how many points there are, or 0 if they cannot be those of this code. */
static size_t decode(struct cursor *cursor, size_t size, size_t il_size, uint32_t code_size,
                     struct gct_mono_sequence_point *points)
{
    uintptr_t end = cursor->next + size;
    struct gct_mono_sequence_point point = {0};
    size_t count = 0;
    while (cursor->next + MIN_POINT_BYTES <= end) {
        point.il_offset += take_step(cursor);
        uint32_t step = take_step(cursor);
        if (cursor->is_bad || point.il_offset > il_size || step > code_size - point.native_offset)
            return 0;
        point.native_offset += step;
        points[count++] = point;
    }
    return cursor->next == end ? count : 0;
}

struct gct_mono_sequence_point *gct_mono_read_sequence_points(MonoJitInfo *code, size_t il_size,
                                                              size_t *count)
{
    const struct jit_info *info = (const void *)code;
    if (info->code_start != mono_jit_info_get_code_start(code) ||
        info->code_size != mono_jit_info_get_code_size(code) || !info->sequence_points)
        return NULL;
    struct cursor cursor = {.next = (uintptr_t)info->sequence_points};
    uint32_t header = take_number(&cursor);
    size_t size = header >> FLAG_BITS;
    if (header & FOR_DEBUGGER || size < MIN_POINT_BYTES || size / MAX_POINT_BYTES > il_size + 1)
        return NULL;
    if (!(header & DATA_FOLLOWS))
        follow_pointer(&cursor);
    struct gct_mono_sequence_point *points = malloc(size / MIN_POINT_BYTES * sizeof *points);
    *count = points ? decode(&cursor, size, il_size, (uint32_t)info->code_size, points) : 0;
    if (*count > 0)
        return points;
    free(points);
    return NULL;
}
