/* The compiler names a file relative to the load path if it can, so a search of `%load-path` gives
 * the full path. A file is part of the library if it is found beside Guile's own boot file. */
#include "source_files.h"

#include "../names.h"
#include "../number_table.h"
#include "runtime.h"
#include "text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BOOT_FILE "ice-9/boot-9.scm"
#define MAX_DIRECTORIES 1024U /* the list could be circular */

/* The files of the library that images have named so far. Entries are only ever added. */
struct library_file {
    uint64_t key; /* of its name on the load path */
    const struct library_file *next;
};

static const struct library_file *_Atomic library_files;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Appends `name` to the directory in `path`, and returns whether there is such a file. */
static bool has_file(char path[GCT_LANGUAGE_PATH_BYTES], const char *name)
{
    return gct_language_append(path, GCT_LANGUAGE_PATH_BYTES, "/") &&
           gct_language_append(path, GCT_LANGUAGE_PATH_BYTES, name) && access(path, F_OK) == 0;
}

static bool search_load_path(const char *name, char path[GCT_LANGUAGE_PATH_BYTES])
{
    struct gct_readable_range known = {0};
    uintptr_t list = 0;
    uintptr_t directory = 0;
    if (!gct_guile_read_variable(&known, gct_guile_load_path(), &list))
        return false;
    for (size_t i = 0; i < MAX_DIRECTORIES && gct_guile_read_pair(&known, list, &directory, &list);
         i++)
        if (gct_guile_read_text(&known, directory, path, GCT_LANGUAGE_PATH_BYTES) &&
            has_file(path, name))
            return true;
    return false;
}

/* Returns the folder of Guile's own modules with a slash at its end, or "" if their sources are not
 * installed. The first call comes while Guile starts, before any other thread can make one. */
static const char *library_folder(void)
{
    static const char *folder;
    char path[GCT_LANGUAGE_PATH_BYTES];
    if (!folder && search_load_path(BOOT_FILE, path))
        folder = strndup(path, strlen(path) - strlen(BOOT_FILE));
    return folder ? folder : (folder = "");
}

/* Judges a file that was not found, for a Guile that is installed without its sources. */
static bool has_standard_name(const char *name)
{
    static const char *const prefixes[] = {"ice-9/",  "language/", "oop/",    "rnrs",
                                           "scheme/", "scripts/",  "srfi/",   "statprof.scm",
                                           "sxml/",   "system/",   "texinfo", "web/"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return false;
}

/* The script `guild` comes with Guile but is not on its load path. It only starts a module. */
static bool is_guild(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && (strcmp(slash, "/guild") == 0 || starts_with(slash, "/guild-3."));
}

static struct gct_guile_source_file source_file(const char *path, bool is_library)
{
    return (struct gct_guile_source_file){path, is_library ? GCT_ROLE_LIBRARY : GCT_ROLE_PROGRAM};
}

static struct gct_guile_source_file search(const char *name)
{
    const char *library = library_folder();
    char path[GCT_LANGUAGE_PATH_BYTES];
    if (*name == '/')
        return source_file(name, (*library && starts_with(name, library)) || is_guild(name));
    if (!search_load_path(name, path)) {
        const char *here = realpath(name, NULL);
        return source_file(here ? here : name, !here && !*library && has_standard_name(name));
    }
    const char *full = *path == '/' ? strdup(path) : realpath(path, NULL);
    return source_file(full ? full : name,
                       (*library && starts_with(path, library)) || is_guild(path));
}

bool gct_guile_is_library_file(const char *name)
{
    uint64_t key = gct_key_of_text(name, 0);
    const struct library_file *file = library_files;
    while (file && file->key != key)
        file = file->next;
    return file != NULL;
}

static void add_library_file(const char *name)
{
    struct library_file *file = gct_guile_is_library_file(name) ? NULL : malloc(sizeof *file);
    if (!file)
        return;
    *file = (struct library_file){gct_key_of_text(name, 0), library_files};
    while (!atomic_compare_exchange_weak(&library_files, &file->next, file))
        continue;
}

struct gct_guile_source_file gct_guile_find_source(const char *name)
{
    struct gct_guile_source_file file = search(name);
    const char *library = library_folder();
    if (file.role == GCT_ROLE_LIBRARY)
        add_library_file(starts_with(name, library) ? name + strlen(library) : name);
    return file;
}
