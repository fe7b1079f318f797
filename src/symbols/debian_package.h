/* Finds the Debian package that has the debug symbols of an installed file. */
#ifndef GCT_SYMBOLS_DEBIAN_PACKAGE_H
#define GCT_SYMBOLS_DEBIAN_PACKAGE_H

/* Returns the package's name, or NULL if the file belongs to no package. Free it with g_free. */
char *gct_debug_package_of(const char *path);

#endif
