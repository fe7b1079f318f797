/* The kind of each of Mono's sources of roots, in the order of MonoGCRootSource. The Mono module
 * declares them in its traces; an MLPD capture has only the numbers. */
#ifndef GCTRAIL_MONO_ROOTS_H
#define GCTRAIL_MONO_ROOTS_H

#define GCT_MONO_ROOT_KINDS                                                                        \
    "embedder", "stack", "finalizer queue", "static", "thread static", "context static", "handle", \
        "jit", "threading", "domain", "reflection", "marshalling", "thread pool", "debugger",      \
        "handle stack", "ephemeron", "toggle reference"

/* Only this word in its range's name sets a bucket of pinning handles apart. */
#define GCT_MONO_PINNING_HANDLES "Pinned"

#endif
