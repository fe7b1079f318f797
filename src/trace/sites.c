/* Finds the site of a stack that the trace defines. */
#include "trace/sites.h"

#include "symbols/found_names.h"

/* The search gives up after this many frames, which bounds its cost when no frame is the program's
 * own. */
#define MAX_SITE_FRAMES 512U

const char *gct_site_of(const gct_names *names, uint64_t stack)
{
    const char *site = NULL;
    int best = -1;
    size_t depth = 0;
    for (struct gct_frame frame = {stack, NULL}; best < GCT_SITE_OWN && depth++ < MAX_SITE_FRAMES &&
                                                 gct_names_frame(names, frame.caller, &frame);) {
        int rank = (int)gct_rank_site(frame.method);
        site = rank > best ? frame.method : site;
        best = MAX(best, rank);
    }
    return site;
}

const char *gct_function_of(const char *frame, GStringChunk *texts)
{
    const char *place = g_strrstr(frame, GCT_PLACE_SEPARATOR);
    g_autofree char *function = place ? g_strndup(frame, (size_t)(place - frame)) : NULL;
    return g_string_chunk_insert_const(texts, function ? function : frame);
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
