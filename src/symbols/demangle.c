/* Turns the symbols of C++ into its names, with the C++ library's own function. */
#include "symbols/demangle.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define LIBRARY_BYTES (16U << 20) /* more than libstdc++ and its own libraries take */

typedef char *demangler(const char *mangled, char *buffer, size_t *length, int *status);

/* Loaded on demand: it would slow the start of every command, and C++ programs have it anyway. */
static demangler *find_demangler(void)
{
    static bool searched;
    static demangler *found;
    if (!searched) {
        searched = true;
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
        /* If it failed for lack of room, so does this, which ends the program with that cause. */
        if (!library)
            g_free(g_malloc(LIBRARY_BYTES));
        void *function = library ? dlsym(library, "__cxa_demangle") : NULL;
        memcpy(&found, &function, sizeof found);
    }
    return found;
}

char *gct_demangle(const char *symbol)
{
    char *name = g_strdup(symbol);
    /* It also takes the codes of types, and would turn a C function `f` into `float`. */
    demangler *demangle = g_str_has_prefix(name, "_Z") ? find_demangler() : NULL;
    int status = 0;
    char *plain = demangle ? demangle(name, NULL, NULL, &status) : NULL;
    if (plain) {
        g_free(name);
        name = g_strdup(plain);
        free(plain);
    }
    return name;
}
