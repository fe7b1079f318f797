/* Demangles C++ symbols. */
#ifndef GCT_SYMBOLS_DEMANGLE_H
#define GCT_SYMBOLS_DEMANGLE_H

/* Returns the symbol's name as it is written in the source. Free the result with g_free. */
char *gct_demangle(const char *symbol);

#endif
