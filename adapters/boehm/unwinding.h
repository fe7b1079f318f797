/* Walking native stacks. */
#ifndef GCT_BOEHM_UNWINDING_H
#define GCT_BOEHM_UNWINDING_H

#include <stddef.h>
#include <stdint.h>

/* More would cost a recursive interpreter thousands of new frames a second. */
#define GCT_BOEHM_MAX_FRAMES 32U

/* Before the recorder has a thread. */
void gct_boehm_prepare_unwinding(void);

/* Fills in return addresses from `caller` outwards, and returns how many: at least that one. Past
 * an address in no module they are guesses. Not in a signal handler. */
size_t gct_boehm_unwind(uintptr_t caller, uintptr_t frames[GCT_BOEHM_MAX_FRAMES]);

/* Code that has been walked through is gone, and other code may take its addresses. */
void gct_boehm_distrust_known_frames(void);

/* Waits for the walks under way and holds others off, so that a child inherits no lock of theirs.
 */
void gct_boehm_hold_unwinding(void);
void gct_boehm_resume_unwinding(void);
void gct_boehm_resume_unwinding_in_child(void);

void gct_boehm_give_samples_stacks(void);

#endif
