/* Converts between variants and their names. */
#include "read/sgen/variant.h"

#include "base/words.h"
#include "event/schema.h"

#include <gctrail/sgen.h>
#include <glib.h>
#include <string.h>

static const char *const layout_words[] = {"lp64", "i386", "ilp32", "packed64", "packed32", NULL};
static const char *const order_words[] = {"-le", "-be", NULL};

const char *gct_sgen_parse_constraint(const char *dialect, const char *layout,
                                      struct gct_sgen_variant *constraint)
{
    *constraint = GCT_SGEN_ANY;
    if (dialect) {
        int found = gct_find_word(gct_sgen_dialect_words, dialect, strlen(dialect));
        if (found < 0)
            return "the dialects are 2012, 3.0.4, 3.0.7, 2013, 3.4, 2014, 4.0, 4.2, 4.4, v1 and v2";
        constraint->dialect = (enum gct_sgen_dialect)found;
    }
    if (!layout)
        return NULL;
    const char *suffix = layout + strcspn(layout, "-");
    int found = gct_find_word(layout_words, layout, (size_t)(suffix - layout));
    int order = *suffix ? gct_find_word(order_words, suffix, strlen(suffix)) : GCT_SGEN_ORDERS;
    if (found < 0 || order < 0)
        return "the layouts are lp64, i386, ilp32, packed64 and packed32; add -le or -be to give "
               "the byte order";
    constraint->layout = (enum gct_sgen_layout)found;
    constraint->order = (enum gct_sgen_order)order;
    if (dialect && !gct_sgen_takes_layout(constraint->dialect, constraint->layout))
        return "v1 and v2 have the layouts packed64 and packed32, and the other dialects lp64, "
               "i386 and ilp32";
    return NULL;
}

struct gct_sgen_variant gct_sgen_source_variant(const gct_reader *reader)
{
    struct gct_sgen_variant source;
    const char *dialect = gct_reader_property(reader, GCT_SGEN_DIALECT_KEY);
    const char *layout = gct_reader_property(reader, GCT_SGEN_LAYOUT_KEY);
    return dialect && layout && !gct_sgen_parse_constraint(dialect, layout, &source) ? source
                                                                                     : GCT_SGEN_ANY;
}

bool gct_sgen_made_by_calls(const gct_reader *reader)
{
    return g_strcmp0(gct_reader_property(reader, "runtime"), GCT_SGEN_RUNTIME) == 0;
}

char *gct_sgen_layout_name(struct gct_sgen_variant variant)
{
    return g_strconcat(layout_words[variant.layout],
                       variant.order == GCT_SGEN_BIG ? order_words[GCT_SGEN_BIG] : NULL, NULL);
}
