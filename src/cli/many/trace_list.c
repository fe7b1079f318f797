/* Walks folders, and lists the files that may be traces; see trace_list.h. */
#include "cli/many/trace_list.h"

#include "base/sorted.h"
#include "read/pieces.h"
#include "read/probe.h"
#include "record/output_path.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

struct listing {
    gct_trace_set *set;
    GPtrArray *files;
    GHashTable *by_inode; /* the set of those files that were found */
    GPtrArray *folders;   /* of struct gct_listed_file, in the order in which they are walked */
    GPtrArray *links;     /* the paths of the symbolic links that wait to be followed */
};

static void free_file(void *data)
{
    struct gct_listed_file *file = data;
    g_free(file->path);
    g_free(file);
}

static guint hash_inode(const void *data)
{
    return (guint)((const struct gct_listed_file *)data)->inode;
}

static gboolean is_same_inode(const void *left, const void *right)
{
    const struct gct_listed_file *a = left;
    const struct gct_listed_file *b = right;
    return a->device == b->device && a->inode == b->inode;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static struct gct_listed_file *find_listed(const struct listing *listing, const struct stat *status)
{
    return g_hash_table_lookup(listing->by_inode, &(struct gct_listed_file){
                                                      .device = status->st_dev,
                                                      .inode = status->st_ino,
                                                  });
}

/* Accepts a.gct, a.gct.old, a.sgen.3 and a.mlpd.gz, but not a.gct.log. */
static bool has_trace_name(const char *path)
{
    return g_regex_match_simple(
        "\\.(gct|mlpd|sgen|binprot)(\\.([0-9]+|old[0-9]*|gz|zst|xz|bz2|lz4|zip|7z))*$", path,
        G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void add_found(struct listing *listing, const char *path, const struct stat *status,
                      bool must_be_trace)
{
    struct gct_listed_file *file = find_listed(listing, status);
    if (file) {
        file->must_be_trace |= must_be_trace;
        if (must_be_trace ? !S_ISDIR(status->st_mode)
                          : S_ISREG(status->st_mode) && gct_probe_file(path) == GCT_FILE_IS_TRACE)
            gct_add_remark(listing->set, GCT_FILE_IS_COPY, path, file->path);
        return;
    }
    file = g_new(struct gct_listed_file, 1);
    *file = (struct gct_listed_file){.path = g_strdup(path),
                                     .bytes = (uint64_t)status->st_size,
                                     .must_be_trace = must_be_trace,
                                     .is_stream = !S_ISREG(status->st_mode),
                                     .device = status->st_dev,
                                     .inode = status->st_ino};
    if (file->is_stream)
        file->bytes = 0;
    g_hash_table_add(listing->by_inode, file);
    g_ptr_array_add(S_ISDIR(status->st_mode) ? listing->folders : listing->files, file);
}

/* The reader gets the path as it is, and says what is wrong with it. */
static void add_unseen(struct listing *listing, const char *path)
{
    struct gct_listed_file *file = g_new(struct gct_listed_file, 1);
    *file = (struct gct_listed_file){
        .path = g_strdup(path), .must_be_trace = true, .is_stream = g_str_equal(path, "-")};
    g_ptr_array_add(listing->files, file);
}

/* Returns the paths of the pieces if they are those of one recording, and otherwise NULL. */
static GPtrArray *pieces_of(const char *base)
{
    bool are_consecutive = false;
    g_autoptr(GPtrArray) pieces = gct_find_pieces(base, &are_consecutive);
    if (!are_consecutive || pieces->len == 0)
        return NULL;
    for (guint i = 1; i < pieces->len; i++)
        if (!gct_may_be_later_piece(pieces->pdata[i]))
            return NULL;
    return g_steal_pointer(&pieces);
}

static void add_argument(struct listing *listing, const char *path)
{
    struct stat status;
    if (!g_str_equal(path, "-") && stat(path, &status) == 0) {
        add_found(listing, path, &status, true);
        return;
    }
    /* The pieces are listed one by one at first, since other arguments may name them too. */
    g_autoptr(GPtrArray) pieces = g_str_equal(path, "-") ? NULL : pieces_of(path);
    if (!pieces || pieces->len == 1) {
        add_unseen(listing, path);
        return;
    }
    for (guint i = 0; i < pieces->len; i++)
        if (stat(pieces->pdata[i], &status) == 0)
            add_found(listing, pieces->pdata[i], &status, true);
}

static bool leads_to_own_ancestor(const char *link)
{
    g_autofree char *folder = g_path_get_dirname(link);
    g_autofree char *from = realpath(folder, NULL);
    g_autofree char *to = realpath(link, NULL);
    return from && to && g_str_has_prefix(from, to) &&
           (from[strlen(to)] == '/' || g_str_equal(to, "/"));
}

static void add_member(struct listing *listing, const char *path, bool follows_link)
{
    struct stat status;
    if ((follows_link ? stat(path, &status) : lstat(path, &status)) != 0) {
        int number = errno;
        bool is_fault = has_trace_name(path) || (number != ENOENT && number != ELOOP);
        gct_add_remark(listing->set, is_fault ? GCT_FILE_IS_UNUSABLE : GCT_FILE_IS_NO_TRACE, path,
                       g_strerror(number));
    } else if (S_ISLNK(status.st_mode)) {
        g_ptr_array_add(listing->links, g_strdup(path));
    } else if (S_ISREG(status.st_mode)) {
        add_found(listing, path, &status, has_trace_name(path));
    } else if (!S_ISDIR(status.st_mode)) {
        /* Opening a FIFO or a device could block, or have an effect. */
        if (!find_listed(listing, &status))
            gct_add_remark(listing->set, GCT_FILE_IS_NO_TRACE, path, NULL);
    } else if (!follows_link || !leads_to_own_ancestor(path)) {
        add_found(listing, path, &status, false);
    }
}

static void walk_folder(struct listing *listing, const char *path)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    DIR *folder = opendir(path);
    if (!folder) {
        gct_add_remark(listing->set, GCT_FILE_IS_UNUSABLE, path, g_strerror(errno));
        return;
    }
    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, "..") &&
            !g_str_has_prefix(entry->d_name, GCT_TEMPORARY_PREFIX))
            g_ptr_array_add(members, g_build_filename(path, entry->d_name, NULL));
    closedir(folder);
    g_ptr_array_sort(members, compare_paths);
    for (guint i = 0; i < members->len; i++)
        add_member(listing, members->pdata[i], false);
}

/* Links come last, so that a file which has a path of its own is listed by that path. */
static void walk_folders(struct listing *listing)
{
    for (guint walked = 0, followed = 0;
         walked < listing->folders->len || followed < listing->links->len;)
        if (walked < listing->folders->len)
            walk_folder(listing,
                        ((const struct gct_listed_file *)listing->folders->pdata[walked++])->path);
        else
            add_member(listing, listing->links->pdata[followed++], true);
}

/* Returns FILE for the path FILE.N, which may be compressed, and otherwise NULL. */
static char *base_of_piece(const char *path)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\.[0-9]+(?:\\.gz|\\.zst)?$", path, G_REGEX_RAW, 0);
    return parts[0] && parts[1] ? g_strdup(parts[0]) : NULL;
}

/* If all the pieces of `base` are listed, the first becomes the whole and the others get no path.
 */
static void join_pieces(struct listing *listing, const char *base)
{
    g_autoptr(GPtrArray) paths = g_file_test(base, G_FILE_TEST_EXISTS) ? NULL : pieces_of(base);
    if (!paths)
        return;
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++) {
        struct stat status;
        struct gct_listed_file *piece =
            stat(paths->pdata[i], &status) == 0 ? find_listed(listing, &status) : NULL;
        if (!piece || !piece->path || piece->is_stream || g_ptr_array_find(pieces, piece, NULL))
            return;
        g_ptr_array_add(pieces, piece);
    }
    if (pieces->len < 2 || !gct_may_be_first_piece(paths->pdata[0]))
        return;
    struct gct_listed_file *whole = pieces->pdata[0];
    g_free(whole->path);
    whole->path = g_strdup(base);
    for (guint i = 1; i < pieces->len; i++) {
        struct gct_listed_file *piece = pieces->pdata[i];
        whole->bytes += piece->bytes;
        whole->must_be_trace |= piece->must_be_trace;
        g_clear_pointer(&piece->path, g_free);
    }
}

static void join_all_pieces(struct listing *listing)
{
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < listing->files->len; i++) {
        const struct gct_listed_file *file = listing->files->pdata[i];
        g_autofree char *base = file->path && !file->is_stream ? base_of_piece(file->path) : NULL;
        if (base && g_hash_table_add(tried, g_strdup(base)))
            join_pieces(listing, base);
    }
}

static int compare_largest_first(const void *left, const void *right)
{
    const struct gct_listed_file *a = *(const void *const *)left;
    const struct gct_listed_file *b = *(const void *const *)right;
    return a->bytes != b->bytes ? gct_order(b->bytes, a->bytes) : strcmp(a->path, b->path);
}

GPtrArray *gct_list_trace_files(char *const *arguments, gct_trace_set *set)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(free_file);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(free_file);
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_inode = g_hash_table_new(hash_inode, is_same_inode);
    struct listing listing = {set, files, by_inode, folders, links};

    g_auto(GStrv) sorted = g_strdupv((char **)arguments);
    qsort((void *)sorted, g_strv_length(sorted), sizeof *sorted, compare_paths);
    for (char **path = sorted; *path; path++)
        add_argument(&listing, *path);
    walk_folders(&listing);
    join_all_pieces(&listing);
    for (guint i = files->len; i-- > 0;)
        if (!((const struct gct_listed_file *)files->pdata[i])->path)
            g_ptr_array_remove_index_fast(files, i);
    g_ptr_array_sort(files, compare_largest_first);
    return files;
}
