/* The names for Mono's sources of roots, in the order of its enum MonoGCRootSource. gctrail's Mono
 * module writes these names into its traces. An MLPD capture has only the numbers, so the analyser
 * looks the names up here. */
#ifndef GCTRAIL_MONO_ROOTS_H
#define GCTRAIL_MONO_ROOTS_H

#define GCT_MONO_ROOT_KINDS                                                                        \
    "embedder", "stack", "finalizer queue", "static", "thread static", "context static", "handle", \
        "jit", "threading", "domain", "reflection", "marshalling", "thread pool", "debugger",      \
        "handle stack", "ephemeron", "toggle reference"

/* Mono gives all handles the same source. A range of pinning handles can be recognised only by this
 * word in its name. */
#define GCT_MONO_PINNING_HANDLES "Pinned"

#endif
