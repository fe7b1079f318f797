/* Numbers and names a language's places; see places.h. */
#include "places.h"

#include "current.h"
#include "number_table.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

/* Native frames count from 1, and no program has this many calls. This frame itself stands for
 * every place for which the table has no room. */
#define FIRST_FRAME (1U << 27)

static struct gct_number_table places;

/* Appends as much of the text as fits. snprintf may not be called in a signal handler. */
static char *append(char *end, const char *limit, const char *text)
{
    while (*text && end + 1 < limit)
        *end++ = *text++;
    *end = '\0';
    return end;
}

static void emit_name(uint64_t frame, const struct gct_language_frame *place)
{
    char name[2 * GCT_LANGUAGE_NAME_BYTES];
    const char *limit = name + sizeof name;
    const char *unnamed = *place->file ? "[anonymous]" : "[unknown code]";
    char *end = append(name, limit, *place->function ? place->function : unnamed);
    if (*place->file && place->line != 0) {
        char digits[16] = "";
        char *first = digits + sizeof digits - 1;
        for (unsigned rest = place->line; rest != 0; rest /= 10)
            *--first = (char)('0' + rest % 10);
        *--first = ':';
        end = append(append(end, limit, " at "), limit, basename(place->file));
        append(end, limit, first);
    }
    gct_language_emit(GCT_EV_method_name, (const gct_value[]){gct_u64(frame), gct_text(name)}, 2);
    gct_language_emit(GCT_EV_source_line,
                      (const gct_value[]){gct_u64(frame), gct_u64(frame), gct_text(place->file),
                                          gct_u64(place->line), gct_u64(place->start_line),
                                          gct_u64(place->role)},
                      6);
}

static void emit_address(uint64_t frame, uintptr_t address)
{
    if (!gct_language_is_in_sample &&
        _dl_find_object((void *)address, &(struct dl_find_object){0}) == 0)
        gct_note_module((const void *)address);
    gct_language_emit(GCT_EV_native_frame, (const gct_value[]){gct_u64(frame), gct_u64(address)},
                      2);
}

static __attribute__((noinline)) void define(uint64_t frame, uint64_t place)
{
    int saved = errno;
    struct gct_language_frame description = {0};
    if (frame != FIRST_FRAME && gct_current_language->describe_place)
        gct_current_language->describe_place(place & ~GCT_LANGUAGE_PLACE_FLAG, &description);
    if (description.address != 0)
        emit_address(frame, description.address);
    else
        emit_name(frame, &description);
    errno = saved;
}

uint64_t gct_language_frame_of(uint64_t place)
{
    static atomic_flag has_overflowed = ATOMIC_FLAG_INIT;
    bool is_new = false;
    uint64_t frame = FIRST_FRAME + gct_number_of(&places, place, &is_new);
    if (is_new || (frame == FIRST_FRAME && !atomic_flag_test_and_set(&has_overflowed)))
        define(frame, place);
    return frame;
}

void gct_language_walk_sample(void *context, struct gct_frames *frames)
{
    if (!gct_current_language->walk_sample)
        return;
    gct_language_is_in_sample = true;
    struct gct_language_stack stack = {frames->methods, 0, GCT_MAX_FRAMES, false};
    gct_current_language->walk_sample(context, frames, &stack);
    frames->method_count = 0;
    for (size_t i = 0; i < stack.count; i++)
        if (stack.frames[i] & GCT_LANGUAGE_PLACE_FLAG)
            frames->methods[frames->method_count++] = gct_language_frame_of(stack.frames[i]);
    gct_language_is_in_sample = false;
}
