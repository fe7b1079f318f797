/* Numbers and names a language's places; see places.h. */
#include "places.h"

#include "current.h"
#include "names.h"
#include "number_table.h"

/* Native frames count from 1, and no program has this many calls. This frame itself stands for
 * every place for which the table has no room. */
#define FIRST_FRAME (1U << 27)

static struct gct_number_table places;

/* Returns whether the whole definition was written. */
static __attribute__((noinline)) bool define(uint64_t frame, uint64_t place)
{
    int saved = errno;
    struct gct_language_frame found = {0};
    if (frame != FIRST_FRAME && gct_current_language->describe_place)
        gct_current_language->describe_place(place & ~GCT_LANGUAGE_PLACE_FLAG, &found);
    errno = saved;
    char name[GCT_LANGUAGE_FRAME_NAME_BYTES] = "";
    gct_language_append_frame(name, sizeof name, &found);
    const gct_value method_name[] = {gct_u64(frame), gct_text(name)};
    const gct_value source_line[] = {gct_u64(frame),
                                     gct_u64(frame),
                                     gct_text(found.file),
                                     gct_u64(found.line),
                                     gct_u64(found.start_line),
                                     gct_u64(found.role)};
    return gct_language_emit(GCT_EV_method_name, method_name, 2) &&
           gct_language_emit(GCT_EV_source_line, source_line, 6);
}

/* A signal handler's ring can be full, so a frame is defined at every use until that succeeds. Two
 * threads may both define it, which does no harm. */
uint64_t gct_language_frame_of(uint64_t place)
{
    uint32_t number = gct_number_of(&places, place, &(bool){false});
    _Atomic bool *is_defined = gct_number_flag(&places, number);
    if (!*is_defined && define(FIRST_FRAME + number, place))
        *is_defined = true;
    return FIRST_FRAME + number;
}

void gct_language_walk_sample(void *context, struct gct_frames *frames)
{
    if (!gct_current_language->walk_sample)
        return;
    gct_language_is_in_sample = true;
    struct gct_language_stack stack = {frames->methods, 0, GCT_MAX_FRAMES, GCT_STACK_FOR_SAMPLE};
    gct_current_language->walk_sample(context, frames, &stack);
    frames->method_count = 0;
    for (size_t i = 0; i < stack.count; i++)
        if (stack.frames[i] & GCT_LANGUAGE_PLACE_FLAG)
            frames->methods[frames->method_count++] = gct_language_frame_of(stack.frames[i]);
    gct_language_is_in_sample = false;
}
