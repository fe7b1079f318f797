/* Corrects the allocation clock for a buffer that is copied whenever something is added to it.
 *
 * Subscribing to an event, or appending to an immutable string, copies all that is there already.
 * So such a leak makes each unit of work allocate more, and on the plain clock it seems to slow
 * down. The work clock counts each of those copies at their mean size. Without such copies, and at
 * the start and the end of the run, it equals the allocation clock. */
#ifndef GCT_ANALYZE_LIFETIMES_WORK_CLOCK_H
#define GCT_ANALYZE_LIFETIMES_WORK_CLOCK_H

#include <glib.h>
#include <stdint.h>

typedef struct gct_work_clock gct_work_clock;

gct_work_clock *gct_work_clock_new(void);
void gct_work_clock_free(gct_work_clock *clock);

/* Adds a sample. `origin` numbers its type and stack. The births must come roughly in order. */
void gct_work_clock_add(gct_work_clock *clock, uint32_t origin, uint64_t born, uint64_t size,
                        uint64_t weight);

/* Call this once, after the last sample. */
void gct_work_clock_finish(gct_work_clock *clock);

/* These convert from the allocation clock to the work clock, and back. */
double gct_work_at(const gct_work_clock *clock, uint64_t allocated);
uint64_t gct_allocated_at(const gct_work_clock *clock, double work);

#endif
