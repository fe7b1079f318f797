/* The role of a piece of code or of a type says whose it is. Reports use it to charge an event to
 * the user's own code, and to divide CPU time. Traces store the numbers, so they never change. */
#ifndef GCTRAIL_ROLE_H
#define GCTRAIL_ROLE_H

enum gct_role {
    GCT_ROLE_UNSTATED,  /* the reader judges by the name */
    GCT_ROLE_PROGRAM,   /* the user's own */
    GCT_ROLE_LIBRARY,   /* a standard library, or the language's runtime */
    GCT_ROLE_WRAPPER,   /* only passes an allocation or a call on, as xmalloc does */
    GCT_ROLE_PLUMBING,  /* means nothing to the user, so that stacks leave it out */
    GCT_ROLE_COLLECTOR, /* the garbage collector, with its allocator */
    GCT_ROLE_JIT,       /* the compiler that runs inside the program */
    GCT_ROLE_RECORDER,  /* gctrail itself */
    GCT_ROLES
};

#endif
