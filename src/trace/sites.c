/* Relates the frames of stacks to sites and to classes. */
#include "trace/sites.h"

const char *gct_site_of(const gct_names *names, uint64_t stack)
{
    return gct_name_of(gct_site_location(names, stack));
}

const struct gct_location *gct_site_beyond_constructors(const gct_names *names, uint64_t stack)
{
    const struct gct_location *site = gct_site_location(names, stack);
    struct gct_frame frame = {.caller = stack};
    for (unsigned depth = 0;
         site && gct_is_constructor(site->name) && depth < GCT_MAX_SHOWN_FRAMES &&
         gct_names_frame(names, frame.caller, &frame);
         depth++)
        if (frame.location && frame.location->role == GCT_ROLE_PROGRAM &&
            !gct_is_constructor(frame.method))
            return frame.location;
    return site;
}

GPtrArray *gct_shown_frames(const gct_names *names, uint64_t stack, unsigned most)
{
    GPtrArray *frames = g_ptr_array_new();
    struct gct_frame frame = {.caller = stack};
    for (unsigned depth = 0; depth < 2 * GCT_MAX_SHOWN_FRAMES && frames->len < most &&
                             gct_names_frame(names, frame.caller, &frame);
         depth++)
        if (!gct_is_wrapper(&frame) || g_str_equal(frame.method, GCT_CALLERS_OMITTED))
            g_ptr_array_add(frames, (void *)frame.location);
    return frames;
}

bool gct_is_constructor(const char *frame)
{
    return strstr(frame, ":.ctor ") != NULL;
}

bool gct_is_method_of(const char *frame, const char *type)
{
    /* The name of a nested class has a slash in a method's name, and a dot in a type's. */
    for (; *type && (*frame == *type || (*frame == '/' && *type == '.')); type++)
        frame++;
    return !*type && *frame == ':';
}

const char *gct_class_of_method(const gct_names *names, const char *method)
{
    g_autofree char *wanted = g_strdelimit(g_strndup(method, strcspn(method, ":")), "/", '.');
    g_autoptr(GHashTable) texts = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    gct_names_search(names, GCT_NAMES_TYPE, wanted, texts, ids);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, texts);
    for (void *text = NULL; g_hash_table_iter_next(&iterator, &text, NULL);)
        if (g_str_equal(text, wanted))
            return text;
    return NULL;
}
