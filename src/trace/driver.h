/* The driver of passes, through which every analysis reads a trace.
 *
 * A pass is one reading of the trace, from its start. A consumer is the part of an analysis that
 * takes the events of one pass. The driver serves all the consumers that it has been given in the
 * same pass, so running five analyses together costs little more than running the slowest:
 *
 *     g_autoptr(gct_driver) driver = gct_driver_new(context);
 *     g_autoptr(gct_pauses) pauses = gct_pauses_collect(driver);   // adds a consumer
 *     g_autoptr(gct_counts) counts = gct_counts_collect(driver);   // adds another
 *     gct_driver_run(driver);                                      // fills in both results
 *
 * An analysis that needs a second pass adds another consumer from its `finish`. The driver makes
 * passes until no consumer is left. Each consumer sees exactly the events that it would see if it
 * ran alone, though they may be divided into other batches.
 *
 * Consumers share a pass if their filters differ only in their kinds. The driver makes a further
 * pass for each other combination of ranges and threads, and for each search for addresses. */
#ifndef GCT_TRACE_DRIVER_H
#define GCT_TRACE_DRIVER_H

#include "event/call_run.h"
#include "trace/context.h"

struct gct_consumer {
    /* Selects the events that the consumer gets. The driver frees it. */
    gct_filter *filter;
    /* Takes the next events, in the order of their entries. They are valid only during the call.
     * Returns false if it needs no more. It is NULL if the consumer only waits to `finish`. */
    bool (*consume)(void *state, const struct gct_event *events, size_t count);
    /* If this is not NULL, the driver may deliver method calls here in their packed form, which is
     * faster. Some or all of them may still arrive as events. */
    void (*consume_calls)(void *state, const struct gct_call_run *run);
    /* If this is not NULL, it is called when the pass has ended, in the order in which the
     * consumers were added. */
    void (*finish)(void *state);
    void *state;
    /* The consumer is slow enough to gain from having a second thread decode the next events. */
    bool reads_ahead;
};

typedef struct gct_driver gct_driver;

/* The context must outlive the driver, and every result that is collected with it. */
gct_driver *gct_driver_new(const struct gct_context *context);
void gct_driver_free(gct_driver *driver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_driver, gct_driver_free)

const struct gct_context *gct_driver_context(const gct_driver *driver);

/* The consumer takes part in the next pass that begins. */
void gct_driver_add(gct_driver *driver, struct gct_consumer consumer);

/* Makes passes until every consumer has finished. The driver can be used again afterwards. */
void gct_driver_run(gct_driver *driver);

/* Serves only the consumers that are waiting now. Those that they add share the next pass with
 * whatever the caller adds once it has their results. */
void gct_driver_step(gct_driver *driver);

/* Makes a pass for one consumer alone. It suits a short look-up, whose filter lets the reader skip
 * most of the trace or which stops early. */
void gct_run_pass(const struct gct_context *context, struct gct_consumer consumer);

#endif
