/* The causes in a `missing_names` event. Traces store the numbers, so they never change. */
#ifndef GCTRAIL_MISSING_NAMES_H
#define GCTRAIL_MISSING_NAMES_H

enum gct_missing_names {
    GCT_MISSING_SYMBOLS = 1,   /* a native file is stripped */
    GCT_MISSING_LINES,         /* a native file has symbols, but no debug information */
    GCT_MISSING_ASSEMBLY_LINES /* an assembly has no .mdb or .pdb file that matches it */
};

#endif
