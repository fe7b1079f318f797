/* Decides which frame of a stack is its site, the method to which an allocation is attributed. The
 * analyser decides that from the roles of the frames, or from their names where the trace states no
 * role. An adapter that has to shorten a stack uses the same rule, so that it keeps that frame. */
#ifndef GCTRAIL_SITE_RANK_H
#define GCTRAIL_SITE_RANK_H

#include <gctrail/role.h>

#include <stdbool.h>
#include <string.h>

/* The name of the outermost frame of a stack that an adapter has shortened. */
#define GCT_CALLERS_OMITTED "[callers omitted]"

/* How suitable a frame is as a site, from least to most. The site of a stack is the innermost of
 * its frames that have the highest rank. */
enum gct_site_rank { GCT_SITE_WRAPPER, GCT_SITE_LIBRARY, GCT_SITE_OWN };

static inline enum gct_site_rank gct_rank_of_role(enum gct_role role)
{
    if (role == GCT_ROLE_PROGRAM || role == GCT_ROLE_UNSTATED)
        return GCT_SITE_OWN;
    return role == GCT_ROLE_LIBRARY ? GCT_SITE_LIBRARY : GCT_SITE_WRAPPER;
}

static inline bool gct_name_has_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* `method` is NULL for a frame without a name, which counts as the program's own. */
static inline enum gct_role gct_role_by_name(const char *method)
{
    /* Most of the namespace Mono is not listed, since programs such as Mono's compiler are in
     * it. */
    static const char *const library_prefixes[] = {
        "System.",
        "Microsoft.Win32.",
        "Interop:",
        "Interop/",
        "Mono.Runtime",
        "Mono.Safe",
        "Mono.Security.",
        "Mono.Net.",
        "Mono.Globalization.",
        "object:",
        "string:",
        "char:",
        "bool:",
        "byte:",
        "sbyte:",
        "int:",
        "uint:",
        "long:",
        "ulong:",
        "int16:",
        "uint16:",
        "single:",
        "double:",
        "intptr:",
    };
    /* Mono also labels as a wrapper any method that the program generated at run time. */
    if (!method || gct_name_has_prefix(method, "(wrapper dynamic-method) "))
        return GCT_ROLE_PROGRAM;
    if (gct_name_has_prefix(method, "(wrapper ") || strcmp(method, GCT_CALLERS_OMITTED) == 0)
        return GCT_ROLE_WRAPPER;
    for (size_t i = 0; i < sizeof library_prefixes / sizeof *library_prefixes; i++)
        if (gct_name_has_prefix(method, library_prefixes[i]))
            return GCT_ROLE_LIBRARY;
    return GCT_ROLE_PROGRAM;
}

static inline enum gct_site_rank gct_rank_site(const char *method)
{
    return gct_rank_of_role(gct_role_by_name(method));
}

#endif
