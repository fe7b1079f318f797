/* Demangles the symbols of C++. */
#ifndef GCT_SYMBOLS_DEMANGLE_H
#define GCT_SYMBOLS_DEMANGLE_H

/* A symbol as the source spells it. Free it with g_free. */
char *gct_demangle(const char *symbol);

#endif
