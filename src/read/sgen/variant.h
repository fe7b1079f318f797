/* A variant is everything that decides how the bytes of an SGen file are read: a dialect, a layout
 * of structs, and a byte order. */
#ifndef GCT_READ_SGEN_VARIANT_H
#define GCT_READ_SGEN_VARIANT_H

#include "read/sgen/dialect.h"

enum gct_sgen_layout {
    GCT_SGEN_LP64,
    GCT_SGEN_I386,
    GCT_SGEN_ILP32,
    GCT_SGEN_PACKED64,
    GCT_SGEN_PACKED32,
    GCT_SGEN_LAYOUTS
};

enum gct_sgen_order { GCT_SGEN_LITTLE, GCT_SGEN_BIG, GCT_SGEN_ORDERS };

/* A variant can also serve as a constraint on variants. There a member that is one past its last
 * value means "any". */
struct gct_sgen_variant {
    enum gct_sgen_dialect dialect;
    enum gct_sgen_layout layout;
    enum gct_sgen_order order;
};

#define GCT_SGEN_ANY \
    ((struct gct_sgen_variant){GCT_SGEN_DIALECTS, GCT_SGEN_LAYOUTS, GCT_SGEN_ORDERS})

/* The properties of a trace that is an SGen file, or was converted from one. */
#define GCT_SGEN_DIALECT_KEY "sgen_dialect"
#define GCT_SGEN_LAYOUT_KEY "sgen_layout"
/* Only a file without a header has this. It lists, separated by spaces, all the dialects that read
 * the file in the same way. */
#define GCT_SGEN_FITTING_KEY "sgen_fitting"

/* Parses words such as "v2" and "ilp32-be" into a constraint, in which NULL allows anything.
 * Returns NULL, or a sentence that says what is wrong. */
const char *gct_sgen_parse_constraint(const char *dialect, const char *layout,
                                      struct gct_sgen_variant *constraint);

/* Returns the variant of the SGen file that the trace is or was converted from, or else
 * GCT_SGEN_ANY. */
struct gct_sgen_variant gct_sgen_source_variant(const gct_reader *reader);

/* Whether the trace was recorded through <gctrail/sgen.h>. */
bool gct_sgen_made_by_calls(const gct_reader *reader);

/* Returns a name such as "lp64" or "ilp32-be", which the caller frees. */
char *gct_sgen_layout_name(struct gct_sgen_variant variant);

static inline bool gct_sgen_has_header(enum gct_sgen_dialect dialect)
{
    return dialect >= GCT_SGEN_V1;
}

/* The highest worker number that an entry can carry. */
static inline unsigned gct_sgen_max_worker(enum gct_sgen_dialect dialect)
{
    return dialect == GCT_SGEN_V2 ? UINT8_MAX : dialect >= GCT_SGEN_3_4;
}

static inline bool gct_sgen_takes_layout(enum gct_sgen_dialect dialect, enum gct_sgen_layout layout)
{
    return gct_sgen_has_header(dialect) == (layout >= GCT_SGEN_PACKED64);
}

static inline unsigned gct_sgen_word_bytes(enum gct_sgen_layout layout)
{
    return layout == GCT_SGEN_LP64 || layout == GCT_SGEN_PACKED64 ? 8 : 4;
}

#endif
