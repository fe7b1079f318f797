/* Looks for the version in the binary, and then in the standard library; see version.h. */
#include "symbols/crystal/version.h"

#include <string.h>

/* Returns the version at the start of a text of at most `size` bytes, or NULL. */
static char *read_version(const char *text, size_t size)
{
    g_autofree char *start = g_strndup(text, MIN(size, 32));
    size_t length = strspn(start, G_CSET_DIGITS ".");
    return g_ascii_isdigit(*start) && memchr(start, '.', length) ? g_strndup(start, length) : NULL;
}

/* Crystal::DESCRIPTION is a string such as "Crystal 1.6.0 (2022-10-06)". A string's text follows
 * three 32-bit numbers: its type id, which is 1, and two sizes. */
static char *find_version_in_binary(const gct_binary *binary)
{
    static const char prefix[] = "Crystal ";
    enum { HEADER_BYTES = 12 };
    size_t size = 0;
    const char *start = gct_binary_contents(binary, &size);
    if (!start || size < HEADER_BYTES)
        return NULL;
    const char *end = start + size;
    for (const char *at = start + HEADER_BYTES;
         (at = memmem(at, (size_t)(end - at), prefix, strlen(prefix))); at++) {
        uint32_t type_id = 0;
        memcpy(&type_id, at - HEADER_BYTES, sizeof type_id);
        g_autofree char *text = g_strndup(at, MIN((size_t)(end - at), 128));
        if (type_id == 1 && strstr(text, "\nDefault target: "))
            return read_version(text + strlen(prefix), strlen(text) - strlen(prefix));
    }
    return NULL;
}

char *gct_crystal_find_version(const gct_binary *binary, gct_crystal_sources *sources,
                               const char *library)
{
    char *version = find_version_in_binary(binary);
    if (version || !library)
        return version;
    /* The optimiser drops the description from a program that does not use it. */
    g_autofree char *path = g_strconcat(library, "VERSION", NULL);
    const char *line = gct_crystal_line(sources, path, 1);
    return line ? read_version(line, strlen(line)) : NULL;
}

/* The symbols and the way of allocating are the same from 1.6 to 1.21. If a version is not in the
 * file, the symbols that identified the program have to vouch for it. */
bool gct_crystal_is_known_version(const char *version)
{
    if (!version)
        return true;
    guint64 minor = g_str_has_prefix(version, "1.") ? g_ascii_strtoull(version + 2, NULL, 10) : 0;
    return minor >= GCT_CRYSTAL_OLDEST_MINOR && minor <= GCT_CRYSTAL_NEWEST_MINOR;
}
