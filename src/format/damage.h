/* The damaged places that a reader has met. Several passes meet the same ones. */
#ifndef GCT_FORMAT_DAMAGE_H
#define GCT_FORMAT_DAMAGE_H

#include <gctrail/read.h>

struct gct_damage {
    size_t count;
    struct gct_error places[GCT_MAX_DAMAGE]; /* by rising offset */
};

void gct_damage_note(struct gct_damage *damage, struct gct_error place);

#endif
