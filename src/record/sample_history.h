/* Keeps what a size limit would otherwise remove of the followed samples: the live ones, a few full
 * checks spread over the allocation clock, and the dead samples that were alive at those checks.
 * The drain repeats all that in the trace from time to time, which is called a restatement.
 *
 *     the checker --> journal --> the drain's copy --> restatement
 *
 * The drain may not wait for the checker, and so cannot read the checker's table. Instead the
 * checker writes the changes of each check to a journal, which is a ring with one writer and one
 * reader. It publishes a whole check at once, before it emits any event of that check. So the
 * drain's copy is never behind the trace, and the events of later checks follow the restatement. */
#ifndef GCT_RECORD_SAMPLE_HISTORY_H
#define GCT_RECORD_SAMPLE_HISTORY_H

#include "record/sample_pool.h"
#include "record/state.h"

/* Returns how many live samples a recording with these settings follows at most. */
size_t gct_sample_capacity(const struct gct_settings *settings);

/* Returns NULL if there is no memory. Free a history only after its recording has ended. */
struct gct_sample_history *gct_history_new(size_t capacity);
void gct_history_free(struct gct_sample_history *history);

/* The checker calls these: the first for each change of a check, and then the second. A check may
 * change `capacity` known samples, and add as many live ones in the order of their numbers. They
 * wait for the drain if the journal is full. */
void gct_history_add_change(struct gct_recorder *recorder, const struct gct_sample_state *sample);
void gct_history_add_check(struct gct_recorder *recorder, const struct gct_check_state *check);

/* The drain calls the rest. This one applies the journal to the drain's copy, if there is one. */
void gct_history_catch_up(struct gct_session *session);

/* Starts a restatement. Returns false if there has been no check yet. */
bool gct_history_begin_restatement(struct gct_session *session);

/* Feeds the restatement to the encoder until its block set is full. Returns whether events remain.
 * Add no other event to the encoder until none does. */
bool gct_history_restate(struct gct_session *session, gct_encoder *encoder);

#endif
