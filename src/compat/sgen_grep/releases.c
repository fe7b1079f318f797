/* The table of releases, and the look-ups in it. */
#include "compat/sgen_grep/releases.h"

#include <glib.h>
#include <string.h>

static const struct gct_sgen_release releases[] = {
    {"2012", GCT_SGEN_2012, GCT_STYLE_BARE},      {"3.0.4", GCT_SGEN_3_0_4, GCT_STYLE_BARE},
    {"3.0.7", GCT_SGEN_3_0_7, GCT_STYLE_BARE},    {"2013", GCT_SGEN_2013, GCT_STYLE_BARE},
    {"3.0.8", GCT_SGEN_2013, GCT_STYLE_BARE},     {"3.4", GCT_SGEN_3_4, GCT_STYLE_WORKER},
    {"2014", GCT_SGEN_2014, GCT_STYLE_INDENT},    {"4.0", GCT_SGEN_4_0, GCT_STYLE_COLOUR},
    {"4.2", GCT_SGEN_4_2, GCT_STYLE_NUMBER},      {"4.4", GCT_SGEN_4_4, GCT_STYLE_NUMBER},
    {"4.8", GCT_SGEN_V1, GCT_STYLE_ANY_WORD},     {"6.12", GCT_SGEN_V2, GCT_STYLE_WIDE_WORKER},
    {"5.14", GCT_SGEN_V2, GCT_STYLE_WIDE_WORKER},
};

const struct gct_sgen_release *gct_sgen_release_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(releases); i++) {
        const char *rest =
            g_str_has_prefix(name, releases[i].name) ? name + strlen(releases[i].name) : "x";
        if (!*rest || (*rest == '.' && rest[strspn(rest, ".0123456789")] == '\0'))
            return &releases[i];
    }
    return NULL;
}

const struct gct_sgen_release *gct_sgen_release_of(enum gct_sgen_dialect dialect)
{
    const struct gct_sgen_release *release = releases;
    while (release->dialect != dialect)
        release++;
    return release;
}
