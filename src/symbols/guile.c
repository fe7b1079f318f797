/* Says that libguile is a library. In a trace of Guile 3, the Scheme procedure or the program's C
 * function that has called it should get the credit. Older versions have no Scheme frames, so
 * libguile's functions remain their best sites. */
#include "symbols/language.h"

static void *recognise(gct_binary *binary)
{
    g_autofree char *name = g_path_get_basename(gct_binary_path(binary));
    return g_str_has_prefix(name, "libguile-3.0.so") ? binary : NULL;
}

static void describe_frames(void *state, uint64_t offset, GArray *frames, GStringChunk *texts)
{
    (void)state;
    (void)offset;
    (void)texts;
    for (guint i = 0; i < frames->len; i++) {
        struct gct_source_place *place = &g_array_index(frames, struct gct_source_place, i);
        if (place->role == GCT_ROLE_PROGRAM || place->role == GCT_ROLE_UNSTATED)
            place->role = GCT_ROLE_LIBRARY;
    }
}

const struct gct_binary_language gct_guile_binaries = {.recognise = recognise,
                                                       .describe_frames = describe_frames};
