/* The compiler names a file relative to the load path if it can, so a search of `%load-path` gives
 * the full path. A file is part of the library if it is found beside Guile's own boot file. */
#include "source_files.h"

#include "runtime.h"
#include "text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BOOT_FILE "ice-9/boot-9.scm"
#define MAX_DIRECTORIES 1024U /* the list could be circular */
#define FORM_START_BYTES 128U

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Appends `name` to the directory in `path`, and returns whether there is such a file. */
static bool has_file(char path[GCT_LANGUAGE_PATH_BYTES], const char *name)
{
    gct_guile_append(path, GCT_LANGUAGE_PATH_BYTES, "/", 1);
    gct_guile_append(path, GCT_LANGUAGE_PATH_BYTES, name, SIZE_MAX);
    return strlen(path) < GCT_LANGUAGE_PATH_BYTES - 1 && access(path, F_OK) == 0;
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

struct gct_guile_source_file gct_guile_find_source(const char *name)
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

/* The first line of the latest top-level form. Such a form starts in the first column. */
struct form_search {
    unsigned line;
    bool is_at_line_start;
    bool is_in_first_line;
    char form[FORM_START_BYTES];
};

static void search_bytes(struct form_search *search, const char *bytes, size_t count, unsigned line)
{
    for (const char *end = bytes + count; bytes < end && search->line <= line;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        size_t length = (size_t)((newline ? newline + 1 : end) - bytes);
        if (search->is_at_line_start && *bytes == '(') {
            search->form[0] = '\0';
            search->is_in_first_line = true;
        }
        if (search->is_in_first_line)
            gct_guile_append(search->form, sizeof search->form, bytes, length);
        search->is_at_line_start = newline != NULL;
        search->is_in_first_line &= !newline;
        search->line += newline != NULL;
        bytes += length;
    }
}

/* The C library's functions would let a thread be cancelled here, so this makes the calls itself.
 */
static bool find_form(const char *path, unsigned line, struct form_search *search)
{
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return false;
    /* Reading from a pipe or a terminal would take the program's input, and neither can seek. */
    bool is_file = lseek((int)file, 0, SEEK_END) > 0 && lseek((int)file, 0, SEEK_SET) == 0;
    char bytes[2048];
    long count = 0;
    while (is_file && search->line <= line &&
           (count = syscall(SYS_read, file, bytes, sizeof bytes)) > 0)
        search_bytes(search, bytes, (size_t)count, line);
    syscall(SYS_close, file);
    return search->line >= line;
}

bool gct_guile_read_defined_name(const char *path, unsigned line, char *name, size_t capacity)
{
    struct form_search search = {.line = 1, .is_at_line_start = true};
    if (*path != '/' || starts_with(path, "/dev/") || !find_form(path, line, &search) ||
        !starts_with(search.form, "(define"))
        return false;
    const char *at = search.form + strcspn(search.form, " \t\r\n");
    at += strspn(at, " \t\r\n(");
    size_t length = strcspn(at, " \t\r\n();");
    /* `define-library` and `define-module` name a whole module, and `setter` names no procedure. */
    if (length == 0 || at[length] == '\0' || starts_with(search.form, "(define-library") ||
        starts_with(search.form, "(define-module") || starts_with(at, "setter "))
        return false;
    *name = '\0';
    gct_guile_append(name, capacity, at, length);
    return true;
}
