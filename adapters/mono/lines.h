/* Gives the frames of the program's methods their lines. Each line gets an id of its own, which a
 * `source_line` event defines when a stack or a sample first needs it. The class library's methods
 * get none, because they are seldom a site, and their lines would multiply the stacks. */
#ifndef GCT_MONO_LINES_H
#define GCT_MONO_LINES_H

#include "line_table.h"

#include <gctrail/record.h>
#include <mono/metadata/profiler.h>

/* No address has this bit, so it sets the id of a line apart from that of a method. */
#define GCT_MONO_LINE_ID (1ULL << 62)

/* Where in its method each frame of a stack is, with the innermost first. */
struct gct_mono_positions {
    size_t count;
    enum gct_mono_activity next_activity; /* the walker sets this for the innermost frame */
    int32_t offsets[GCT_MAX_FRAMES];      /* in the machine code; negative if that is unknown */
    uint8_t activities[GCT_MAX_FRAMES];
};

/* Adds the next outer frame. `method` is NULL if the frame's id is not its method, and the frame
 * then gets no line. A signal handler may call this. */
void gct_mono_add_position(struct gct_mono_positions *positions, MonoMethod *method,
                           int32_t offset);

/* Whether there are symbols for the image of one of the program's methods. */
bool gct_mono_may_have_lines(MonoMethod *method);

/* Call this for the code of each of the program's methods. The trace must have the method's name
 * before any of its frames is given a line. */
void gct_mono_learn_lines(MonoJitInfo *info, const char *name);

/* These replace the id of each frame's method by that of its line, if that is known. Only the
 * second may run in a signal handler, and it may do nothing while another thread is using lines. */
void gct_mono_add_lines(uint64_t *ids, const struct gct_mono_positions *positions);
void gct_mono_add_lines_in_handler(uint64_t *ids, const struct gct_mono_positions *positions);

#endif
