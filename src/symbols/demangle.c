/* Demangles C++ symbols with the C++ library's own function. */
#include "symbols/demangle.h"

#include <dlfcn.h>
#include <glib.h>
#include <pthread.h>
#include <string.h>

#define LIBRARY_BYTES (16U << 20) /* more than libstdc++ and its own libraries take */

typedef char *demangler(const char *mangled, char *buffer, size_t *length, int *status);

static demangler *loaded_demangler;

static void load_demangler(void)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    /* If dlopen failed for lack of memory, this fails too, and ends the program with the right
     * message. */
    if (!library)
        g_free(g_malloc(LIBRARY_BYTES));
    void *function = library ? dlsym(library, "__cxa_demangle") : NULL;
    memcpy(&loaded_demangler, &function, sizeof loaded_demangler);
}

/* The library is loaded on demand, because linking to it would slow the start of every command. A
 * machine that runs C++ programs has it anyway. */
static demangler *find_demangler(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_demangler);
    return loaded_demangler;
}

char *gct_demangle(const char *symbol)
{
    /* The demangler also accepts type codes, and would turn a C function `f` into `float`. */
    demangler *demangle = g_str_has_prefix(symbol, "_Z") ? find_demangler() : NULL;
    int status = 0;
    char *plain = demangle ? demangle(symbol, NULL, NULL, &status) : NULL;
    return plain ? plain : g_strdup(symbol); /* g_free can free what malloc returns */
}
