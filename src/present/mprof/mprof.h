/* The text of Mono's mprof-report. Its wording and widths are an interface: scripts read them. */
#ifndef GCT_PRESENT_MPROF_MPROF_H
#define GCT_PRESENT_MPROF_MPROF_H

#include "analyze/profile/profile.h"
#include "analyze/snapshot/snapshots.h"
#include "analyze/tracking.h"

#include <stdio.h>

enum gct_method_order { GCT_BY_TOTAL, GCT_BY_SELF, GCT_BY_CALLS };

struct gct_mprof_options {
    bool traces;
    bool verbose;
    bool allocs_by_count;
    bool counters_by_category;
    enum gct_method_order method_order;
};

struct gct_mprof {
    FILE *file;
    GString *coverage_xml; /* or NULL */
    struct gct_mprof_options options;
    const struct gct_subject *subject;
    uint64_t zero_ns;                /* from which its times count */
    struct gct_profile *profile;     /* NULL while objects are tracked */
    struct gct_result *allocs;       /* by type */
    struct gct_snapshots *snapshots; /* whatever the scope */
    /* For the functions below. */
    GHashTable *inert_texts;
    GHashTable *stacks_by_owner;
    GString *line;
};

struct gct_mprof_section {
    const char *name;
    bool is_default;
    struct gct_profile_plan needs;
    void (*print)(struct gct_mprof *mprof);
};

/* In the default order; the last has no name. */
extern const struct gct_mprof_section gct_mprof_sections[];

void gct_mprof_begin(struct gct_mprof *mprof);
void gct_mprof_end(struct gct_mprof *mprof);

void gct_mprof_print_sighting(void *context, const struct gct_sighting *sighting);

/* The rest is for the sections. */

/* A text from the trace, made safe to print. The text must outlive `mprof`; NULL gives "". */
const char *gct_mprof_text(struct gct_mprof *mprof, const char *text);

/* As C's %p prints it. Valid until the next call. */
const char *gct_mprof_pointer(struct gct_mprof *mprof, uint64_t value);

double gct_mprof_seconds(const struct gct_mprof *mprof, uint64_t time_ns);

/* With --traces: a heading such as "3 calls from:", then the frames, outermost first. */
void gct_mprof_print_stack(struct gct_mprof *mprof, uint64_t weight, const char *unit,
                           const struct gct_stack *stack);

/* The same for each stack that the profile has for one of its incidents' figures. */
void gct_mprof_print_stacks_of(struct gct_mprof *mprof, const void *owner, const char *unit);

void gct_mprof_header(struct gct_mprof *mprof);
void gct_mprof_jit(struct gct_mprof *mprof);
void gct_mprof_metadata(struct gct_mprof *mprof);
void gct_mprof_threads(struct gct_mprof *mprof);
void gct_mprof_domains(struct gct_mprof *mprof);
void gct_mprof_contexts(struct gct_mprof *mprof);
void gct_mprof_gc(struct gct_mprof *mprof);
void gct_mprof_exceptions(struct gct_mprof *mprof);
void gct_mprof_monitors(struct gct_mprof *mprof);
void gct_mprof_samples(struct gct_mprof *mprof);
void gct_mprof_allocations(struct gct_mprof *mprof);
void gct_mprof_calls(struct gct_mprof *mprof);
void gct_mprof_heap_shots(struct gct_mprof *mprof);
void gct_mprof_counters(struct gct_mprof *mprof);
void gct_mprof_coverage(struct gct_mprof *mprof);
void gct_mprof_statistics(struct gct_mprof *mprof);

#endif
