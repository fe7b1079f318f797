/* The releases of Mono's sgen-grep-binprot, and how their output differs. The option --reader
 * chooses a release. */
#ifndef GCT_COMPAT_SGEN_GREP_RELEASES_H
#define GCT_COMPAT_SGEN_GREP_RELEASES_H

#include "read/sgen/dialect.h"

/* Each style has all the features of the styles before it. */
enum gct_sgen_style {
    GCT_STYLE_BARE,
    GCT_STYLE_WORKER,      /* a column marks the entries of workers with w */
    GCT_STYLE_INDENT,      /* landmarks are indented; without an address, 0 is searched */
    GCT_STYLE_COLOUR,      /* -c works; pause lines say whether a concurrent collection finishes */
    GCT_STYLE_NUMBER,      /* entries are numbered */
    GCT_STYLE_ANY_WORD,    /* words are signed numbers, and null is 0x0 rather than (nil) */
    GCT_STYLE_WIDE_WORKER, /* workers are numbered */
};

struct gct_sgen_release {
    const char *name;
    enum gct_sgen_dialect dialect;
    enum gct_sgen_style style;
};

#define GCT_SGEN_RELEASE_NAMES \
    "2012, 3.0.4, 3.0.7, 2013, 3.0.8, 3.4, 2014, 4.0, 4.2, 4.4, 4.8, 5.14 and 6.12"

/* Returns the release with this name, or NULL. A longer version number, such as 6.12.0.199, names
 * its release too. */
const struct gct_sgen_release *gct_sgen_release_named(const char *name);

const struct gct_sgen_release *gct_sgen_release_of(enum gct_sgen_dialect dialect);

#endif
