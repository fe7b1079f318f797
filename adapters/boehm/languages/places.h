/* Turns a language's places into the frames of the trace. Nothing here takes a lock. */
#ifndef GCT_BOEHM_LANGUAGE_PLACES_H
#define GCT_BOEHM_LANGUAGE_PLACES_H

#include "language.h"

/* Returns the frame for a place with GCT_LANGUAGE_PLACE_FLAG, after defining it if it is new. */
uint64_t gct_language_frame_of(uint64_t place);

/* A gct_frame_walker that adds the language's frames to a sample that has its native ones. */
void gct_language_walk_sample(void *context, struct gct_frames *frames);

#endif
