/* libgc's marker threads block the CPU sampler's signal, and to unblock it would let a signal that
 * is meant for the program land on them. So they get no samples, and are named in the trace, which
 * lets a report say whose time it lacks. */
#ifndef GCT_BOEHM_MARKERS_H
#define GCT_BOEHM_MARKERS_H

/* Names the markers, unless that has been done. It neither locks nor allocates. */
void gct_boehm_name_markers(void);

#endif
