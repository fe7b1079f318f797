/* The site of a stack is the frame that gets the credit for an allocation or another event. It is
 * the innermost frame of the program's own code, or failing that of a library; see
 * <gctrail/site_rank.h>. */
#ifndef GCT_TRACE_SITES_H
#define GCT_TRACE_SITES_H

#include "trace/names.h"

#include <gctrail/site_rank.h>

#define GCT_UNKNOWN_SITE "(unknown)"

/* When a stack is truncated, up to this many of the runtime's wrappers at its inner end are dropped
 * before any outer frame is. Mono allocates through one or two wrappers. */
#define GCT_MAX_INNER_WRAPPERS 4

/* Returns the site's name, or NULL if the trace does not define the stack or name its site. */
const char *gct_site_of(const gct_names *names, uint64_t stack);

/* Returns the stack's site or, if that is a constructor, the code that asked for the new object. */
const struct gct_location *gct_site_beyond_constructors(const gct_names *names, uint64_t stack);

/* A table shows at most this many frames of a stack. */
#define GCT_MAX_SHOWN_FRAMES 512U

/* A stack on one line shows this many frames from its site outwards. */
#define GCT_FRAMES_FROM_SITE 12U

/* Returns a new array with the locations of up to `most` frames, innermost first and without the
 * wrappers. A frame that has no name is NULL. */
GPtrArray *gct_shown_frames(const gct_names *names, uint64_t stack, unsigned most);

static inline bool gct_is_wrapper(const struct gct_frame *frame)
{
    return frame->location && gct_rank_of_role(frame->location->role) == GCT_SITE_WRAPPER;
}

bool gct_is_constructor(const char *frame);

/* Whether the frame is in a method of this type. */
bool gct_is_method_of(const char *frame, const char *type);

/* Returns the name of the method's class as the trace names that type, or NULL if it does not. */
const char *gct_class_of_method(const gct_names *names, const char *method);

#endif
