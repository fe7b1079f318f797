/* Turns what a trace says about a frame into a location; see location.h. */
#include "trace/location.h"

#include "symbols/found_names.h"
#include "trace/name_pattern.h"

#define MAX_PATH_PARTS 8U

struct gct_locations {
    GStringChunk *texts;
    struct gct_naming naming;
    GPtrArray *patterns; /* of GPatternSpec, one for each of `naming.skipped` */
    bool *has_matched;   /* for each pattern */
    /* From a method's stem to its full name, or to NULL if several methods have that stem. */
    GHashTable *full_names;
    GPtrArray *waiting_methods; /* these enter `full_names` once generated code needs it */
    /* From the end of a path to the one file that has it, or to NULL if several have. */
    GHashTable *path_ends;
    GHashTable *files; /* a set of those that are in `path_ends` */
    GHashTable *all;   /* a set of struct gct_location */

    /* About the locations that have been asked for. */
    GHashTable *used_stems;  /* a set of the keys of `full_names` that they depend on */
    GHashTable *short_files; /* by file */
    GHashTable *ranks;       /* from a name or a function to its highest rank, plus 1 */
};

static guint hash_location(const void *data)
{
    const struct gct_location *location = data;
    return g_direct_hash(location->name) * 31 + g_direct_hash(location->file) + location->line;
}

static gboolean is_same_location(const void *left, const void *right)
{
    const struct gct_location *a = left;
    const struct gct_location *b = right;
    return a->name == b->name && a->file == b->file && a->short_file == b->short_file &&
           a->line == b->line && a->start_line == b->start_line && a->role == b->role &&
           a->is_generated == b->is_generated && a->has_overloads == b->has_overloads;
}

gct_locations *gct_locations_new(GStringChunk *texts, const struct gct_naming *naming)
{
    gct_locations *locations = g_new(gct_locations, 1);
    *locations = (gct_locations){
        .texts = texts,
        .naming = *naming,
        .patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_pattern_spec_free),
        .full_names = g_hash_table_new(NULL, NULL),
        .waiting_methods = g_ptr_array_new(),
        .files = g_hash_table_new(NULL, NULL),
        .path_ends = g_hash_table_new(g_str_hash, g_str_equal),
        .all = g_hash_table_new_full(hash_location, is_same_location, g_free, NULL),
        .used_stems = g_hash_table_new(NULL, NULL),
        .short_files = g_hash_table_new(NULL, NULL),
        .ranks = g_hash_table_new(g_str_hash, g_str_equal),
    };
    for (char *const *pattern = naming->skipped; pattern && *pattern; pattern++)
        g_ptr_array_add(locations->patterns, gct_name_pattern_new(*pattern));
    locations->has_matched = g_new0(bool, locations->patterns->len);
    return locations;
}

void gct_locations_free(gct_locations *locations)
{
    g_hash_table_unref(locations->ranks);
    g_hash_table_unref(locations->short_files);
    g_hash_table_unref(locations->used_stems);
    g_hash_table_unref(locations->all);
    g_hash_table_unref(locations->files);
    g_hash_table_unref(locations->path_ends);
    g_ptr_array_unref(locations->waiting_methods);
    g_hash_table_unref(locations->full_names);
    g_free(locations->has_matched);
    g_ptr_array_unref(locations->patterns);
    g_free(locations);
}

void gct_locations_forget_frames(gct_locations *locations)
{
    g_hash_table_remove_all(locations->full_names);
    g_ptr_array_set_size(locations->waiting_methods, 0);
    g_hash_table_remove_all(locations->path_ends);
    g_hash_table_remove_all(locations->files);
}

void gct_locations_forget_uses(gct_locations *locations)
{
    g_hash_table_remove_all(locations->used_stems);
    g_hash_table_remove_all(locations->short_files);
    g_hash_table_remove_all(locations->ranks);
    for (guint i = 0; i < locations->patterns->len; i++)
        locations->has_matched[i] = false;
}

char *gct_location_text(const struct gct_location *location)
{
    if (!location->file || location->line == 0)
        return g_strdup(location->function);
    return g_strdup_printf("%s" GCT_PLACE_SEPARATOR "%s:%u", location->function,
                           location->short_file, location->line);
}

/* "Box`1<int>:Put<T> (T)" has the stem "Box`1:Put". */
static const char *stem_of(gct_locations *locations, const char *method)
{
    if (!locations->naming.find_written_method)
        return method;
    g_autoptr(GString) stem = g_string_new(NULL);
    for (int depth = 0; *method && (depth > 0 || !g_str_has_prefix(method, " (")); method++) {
        depth += *method == '<';
        if (depth <= 0)
            g_string_append_c(stem, *method);
        depth -= *method == '>';
    }
    return g_string_chunk_insert_const(locations->texts, stem->str);
}

/* Maps the key to the value, or to NULL once it has been claimed for two different values. Returns
 * what the key was mapped to before. */
static const char *claim(GHashTable *table, const char *key, const char *value)
{
    void *known = NULL;
    bool is_taken = g_hash_table_lookup_extended(table, key, NULL, &known) && known != value;
    g_hash_table_insert(table, (void *)key, is_taken ? NULL : (void *)value);
    return known;
}

/* Returns whether a stem that a location depends on now has another full name. */
static bool enter_waiting_methods(gct_locations *locations)
{
    bool is_revised = false;
    for (guint i = 0; i < locations->waiting_methods->len; i++) {
        const char *name = locations->waiting_methods->pdata[i];
        /* The stem of a generated method is not that of any method that the user wrote. */
        if (!strstr(name, " (") || strstr(name, "/<") || strstr(name, ":<"))
            continue;
        const char *stem = stem_of(locations, name);
        const char *before = claim(locations->full_names, stem, name);
        is_revised |= g_hash_table_contains(locations->used_stems, stem) &&
                      g_hash_table_lookup(locations->full_names, stem) != before;
    }
    g_ptr_array_set_size(locations->waiting_methods, 0);
    return is_revised;
}

static const char *find_full_name(gct_locations *locations, const char *stem)
{
    enter_waiting_methods(locations);
    g_hash_table_add(locations->used_stems, (void *)stem);
    return g_hash_table_lookup(locations->full_names, stem);
}

const char *gct_longer_end(const char *path, const char *end)
{
    const char *slash = memrchr(path, '/', end ? (size_t)(end - 1 - path) : strlen(path));
    return slash ? slash + 1 : path;
}

/* Returns whether another file loses the short name that a location has. */
static bool announce_file(gct_locations *locations, const char *file)
{
    bool is_revised = false;
    const char *end = NULL;
    for (unsigned parts = 0; end != file && parts < MAX_PATH_PARTS; parts++) {
        end = gct_longer_end(file, end);
        const char *rival = claim(locations->path_ends, end, file);
        is_revised |= g_strcmp0(g_hash_table_lookup(locations->short_files, rival), end) == 0;
    }
    return is_revised;
}

bool gct_locations_announce(gct_locations *locations, struct gct_frame_facts facts)
{
    if (facts.name)
        g_ptr_array_add(locations->waiting_methods, (void *)facts.name);
    bool is_revised =
        g_hash_table_size(locations->used_stems) > 0 && enter_waiting_methods(locations);
    if (facts.file && g_hash_table_add(locations->files, (void *)facts.file))
        is_revised |= announce_file(locations, facts.file);
    return is_revised;
}

static const char *shorten_file(gct_locations *locations, const char *file)
{
    const char *end = gct_longer_end(file, NULL);
    for (unsigned parts = 1; end != file && parts < MAX_PATH_PARTS &&
                             g_hash_table_lookup(locations->path_ends, end) != file;
         parts++)
        end = gct_longer_end(file, end);
    g_hash_table_insert(locations->short_files, (void *)file, (void *)end);
    return end;
}

/* Separates a name such as "parse at lexer.c:12" into its parts. If the trace gives the file and
 * the line itself, only the function is taken from the name. */
static void split_name(gct_locations *locations, struct gct_location *location)
{
    g_autofree char *known =
        location->file ? g_strconcat(GCT_PLACE_SEPARATOR, basename(location->file), ":", NULL)
                       : NULL;
    const char *place = g_strrstr(location->name, known ? known : GCT_PLACE_SEPARATOR);
    const char *colon = place ? strrchr(place, ':') : NULL;
    guint64 line = 0;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT32_MAX, &line, NULL))
        return;
    g_autofree char *function = g_strndup(location->name, (size_t)(place - location->name));
    location->function = g_string_chunk_insert_const(locations->texts, function);
    if (!known) {
        place += strlen(GCT_PLACE_SEPARATOR);
        g_autofree char *file = g_strndup(place, (size_t)(colon - place));
        location->file = location->short_file = g_string_chunk_insert_const(locations->texts, file);
        location->line = (uint32_t)line;
    }
    g_autofree char *name = gct_location_text(location);
    location->name = g_string_chunk_insert_const(locations->texts, name);
}

static void fold_generated_code(gct_locations *locations, struct gct_location *location)
{
    const struct gct_naming *naming = &locations->naming;
    g_autofree char *written =
        naming->find_written_method ? naming->find_written_method(location->name) : NULL;
    if (written) {
        const char *stem = stem_of(locations, written);
        const char *full_name = find_full_name(locations, stem);
        location->written = g_string_chunk_insert_const(locations->texts, written);
        location->name = location->function = full_name ? full_name : location->written;
        location->has_overloads = !full_name && g_hash_table_contains(locations->full_names, stem);
        location->is_generated = true;
    }
    if (naming->is_plumbing && naming->is_plumbing(location->name))
        location->role = GCT_ROLE_PLUMBING;
    location->ends_stack = naming->resumes_method && naming->resumes_method(location->name);
}

static bool is_skipped(gct_locations *locations, const struct gct_location *location)
{
    bool matches = false;
    for (guint i = 0; i < locations->patterns->len; i++) {
        GPatternSpec *pattern = locations->patterns->pdata[i];
        if (gct_name_matches(pattern, location->name, GCT_FUNCTION_NAME) ||
            (location->file && gct_name_matches(pattern, location->file, GCT_FILE_NAME)))
            matches = locations->has_matched[i] = true;
    }
    return matches;
}

static void note_rank(gct_locations *locations, const char *text, enum gct_role role)
{
    guint rank = gct_rank_of_role(role) + 1;
    if (rank > GPOINTER_TO_UINT(g_hash_table_lookup(locations->ranks, text)))
        g_hash_table_insert(locations->ranks, (void *)text, GUINT_TO_POINTER(rank));
}

const struct gct_location *gct_location_of(gct_locations *locations, struct gct_frame_facts facts)
{
    struct gct_location location = {
        .name = facts.name,
        .function = facts.name,
        .file = facts.file,
        .short_file = facts.file ? shorten_file(locations, facts.file) : NULL,
        .line = facts.line,
        .start_line = facts.start_line,
        .role = facts.role != GCT_ROLE_UNSTATED ? facts.role : gct_role_by_name(facts.name),
    };
    split_name(locations, &location);
    fold_generated_code(locations, &location);
    if (is_skipped(locations, &location) && gct_rank_of_role(location.role) > GCT_SITE_WRAPPER)
        location.role = GCT_ROLE_WRAPPER;
    struct gct_location *known = g_hash_table_lookup(locations->all, &location);
    if (!known) {
        g_autofree char *text = gct_location_text(&location);
        location.stem = stem_of(locations, location.function);
        location.text = g_string_chunk_insert_const(locations->texts, text);
        known = g_memdup2(&location, sizeof location);
        g_hash_table_add(locations->all, known);
    }
    note_rank(locations, known->name, known->role);
    if (known->function != known->name)
        note_rank(locations, known->function, known->role);
    return known;
}

enum gct_site_rank gct_locations_rank(const gct_locations *locations, const char *text)
{
    guint rank = text ? GPOINTER_TO_UINT(g_hash_table_lookup(locations->ranks, text)) : 0;
    return rank > 0 ? (enum gct_site_rank)(rank - 1) : gct_rank_site(text);
}

bool gct_locations_have_skipped(const gct_locations *locations, size_t index)
{
    return locations->has_matched[index];
}
