/* The causes in a `missing_names` event. Traces store the numbers, so they never change. */
#ifndef GCTRAIL_MISSING_NAMES_H
#define GCTRAIL_MISSING_NAMES_H

enum gct_missing_names {
    GCT_MISSING_SYMBOLS = 1,    /* a native file is stripped */
    GCT_MISSING_LINES,          /* a native file has symbols, but no debug information */
    GCT_MISSING_ASSEMBLY_LINES, /* an assembly has no .mdb or .pdb file that matches it */
    /* With the next two, the event's `package` is the name of the file that was not found. */
    GCT_MISSING_DEBUG_FILE,  /* a native file links to a debug file, and none matches it */
    GCT_MISSING_SPLIT_DWARF, /* a .dwo file is missing, which has the inlined functions */
    GCT_MISSING_BINARY       /* the native file was gone, changed or unreadable after the run */
};

#endif
