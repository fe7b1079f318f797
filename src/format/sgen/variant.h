/* Everything that decides how a file's bytes are read: a dialect, a layout and a byte order. */
#ifndef GCT_FORMAT_SGEN_VARIANT_H
#define GCT_FORMAT_SGEN_VARIANT_H

#include "format/sgen/dialect.h"

enum gct_sgen_layout {
    GCT_SGEN_LP64,
    GCT_SGEN_I386,
    GCT_SGEN_ILP32,
    GCT_SGEN_PACKED64,
    GCT_SGEN_PACKED32,
    GCT_SGEN_LAYOUTS
};

enum gct_sgen_order { GCT_SGEN_LITTLE, GCT_SGEN_BIG, GCT_SGEN_ORDERS };

/* In a wish, each member may be one past its last value, which means "any". */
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
/* Only without a header: every dialect that reads the file alike, with spaces between. */
#define GCT_SGEN_FITTING_KEY "sgen_fitting"

/* Reads words such as "v2" and "ilp32-be" into a wish; NULL means any. Returns NULL, or a sentence
 * on what is wrong. */
const char *gct_sgen_parse_wish(const char *dialect, const char *layout,
                                struct gct_sgen_variant *wish);

/* The variant that the trace has or came from; any, if it is neither. */
struct gct_sgen_variant gct_sgen_origin(const gct_reader *reader);

/* Whether the trace was recorded through <gctrail/sgen.h>. */
bool gct_sgen_made_by_calls(const gct_reader *reader);

/* Such as "lp64" or "ilp32-be"; to be freed. */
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
