/* Gives the frames of a Crystal program the names that its author wrote, and their roles. */
#ifndef GCT_SYMBOLS_CRYSTAL_FRAMES_H
#define GCT_SYMBOLS_CRYSTAL_FRAMES_H

#include "symbols/crystal/program.h"

/* Changes the frames at `offset` as `describe_frames` in language.h may. */
void gct_crystal_describe_frames(struct gct_crystal_program *program, uint64_t offset,
                                 GArray *frames, GStringChunk *texts);

#endif
