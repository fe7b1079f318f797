#include "analyze/sites.h"

#include <string.h>

/* A trace does not say which assembly a method is from, so its name has to. Most of Mono's own
 * namespace is left out, since programs such as its compiler live there. */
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

enum gct_site_rank gct_rank_site(const char *method)
{
    /* Mono calls a method that the program generated a wrapper too. */
    if (!method || g_str_has_prefix(method, "(wrapper dynamic-method) "))
        return GCT_SITE_OWN;
    if (g_str_has_prefix(method, "(wrapper "))
        return GCT_SITE_WRAPPER;
    for (size_t i = 0; i < G_N_ELEMENTS(library_prefixes); i++)
        if (g_str_has_prefix(method, library_prefixes[i]))
            return GCT_SITE_LIBRARY;
    return strstr(method, ":.ctor ") ? GCT_SITE_CONSTRUCTOR : GCT_SITE_OWN;
}

const char *gct_site_of(const gct_names *names, uint64_t stack)
{
    const char *site = NULL;
    int best = -1;
    for (struct gct_frame frame = {stack, NULL};
         best < GCT_SITE_OWN && gct_names_frame(names, frame.caller, &frame);) {
        int rank = (int)gct_rank_site(frame.method);
        site = rank > best ? frame.method : site;
        best = MAX(best, rank);
    }
    return site;
}
