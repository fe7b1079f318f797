/* Tells the headers of the system and its compilers from a program's own source. */
#ifndef GCT_SYMBOLS_SYSTEM_HEADERS_H
#define GCT_SYMBOLS_SYSTEM_HEADERS_H

#include "symbols/text_lists.h"

#include <string.h>

/* A compiler that is installed elsewhere has the same layout below its own prefix. */
static inline bool gct_is_system_header(const char *path)
{
    return gct_has_any_prefix(path, GCT_TEXTS("/usr/include/", "/usr/local/include/", "/usr/lib/",
                                              "/usr/lib64/")) ||
           strstr(path, "/include/c++/") || strstr(path, "/lib/gcc/") ||
           strstr(path, "/lib/clang/") || strstr(path, "/sysroot/usr/include/");
}

#endif
