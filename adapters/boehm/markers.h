/* Names libgc's marker threads in the trace. They block the CPU sampler's signal, and so get no
 * samples. We cannot unblock it, because a signal that is meant for the program could then be
 * delivered to them. With the names, a report can at least say whose time is missing. */
#ifndef GCT_BOEHM_MARKERS_H
#define GCT_BOEHM_MARKERS_H

/* Names the markers, once in each process. It takes no lock and does not allocate. */
void gct_boehm_name_markers(void);

#endif
