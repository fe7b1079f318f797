/* Decodes as much of an IL instruction as a line table needs. */
#ifndef GCT_MONO_INSTRUCTIONS_H
#define GCT_MONO_INSTRUCTIONS_H

#include "../common/bytes.h"

struct gct_mono_instruction {
    enum {
        GCT_MONO_IL_OTHER,
        GCT_MONO_IL_CALL,
        GCT_MONO_IL_CONSTRUCT, /* creates an object, and calls its constructor */
        GCT_MONO_IL_WRAP,      /* creates a box or a delegate, which needs no call */
        GCT_MONO_IL_NEW_ARRAY,
        GCT_MONO_IL_JUMP, /* with or without a condition, and also a return */
        GCT_MONO_IL_THROW
    } kind;
    size_t end; /* the offset of the next instruction */
};

/* An instruction that is invalid, or does not fit, ends with the IL. */
struct gct_mono_instruction gct_mono_instruction_at(struct gct_bytes il, size_t offset);

#endif
