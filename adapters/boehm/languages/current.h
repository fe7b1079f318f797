/* Finds out which language the process runs, and calls that module's hooks for an allocation. */
#ifndef GCT_BOEHM_LANGUAGE_CURRENT_H
#define GCT_BOEHM_LANGUAGE_CURRENT_H

#include "../libgc.h"
#include "language.h"

#include <errno.h>

#pragma GCC visibility push(hidden)
/* Until a module has started, this is one that has no hooks. It changes at most once. */
extern const struct gct_language *_Atomic gct_current_language;

/* Set by places.c while the thread is in the handler of a CPU sample. */
extern GCT_BOEHM_THREAD_LOCAL bool gct_language_is_in_sample;
#pragma GCC visibility pop

/* Looks for a language now, and again when a library is found to be new. Call it after the other
 * parts of the adapter have filled in `targets`. */
void gct_language_watch(gct_boehm_function *targets);

/* Calls gct_signal_emit during a CPU sample, and otherwise gct_emit. Returns false if the former
 * has dropped the event. */
bool gct_language_emit(unsigned kind, const gct_value *values, size_t count);

/* See `hides_stacks` in language.h. */
bool gct_language_hides_stacks(void);

/* See `cause_of_request` in language.h. */
enum gct_pause_cause gct_language_cause_of_request(const uint64_t *calls, size_t count);

static inline bool gct_language_has_stacks(void)
{
    return gct_current_language->walk_allocation != NULL;
}

static inline void gct_language_walk_allocation(uintptr_t caller, struct gct_language_stack *stack)
{
    if (!gct_language_has_stacks())
        return;
    int saved = errno;
    gct_current_language->walk_allocation(caller, stack);
    errno = saved;
}

static inline const char *gct_language_name_kind(uintptr_t caller, unsigned kind)
{
    const struct gct_language *language = gct_current_language;
    return language->name_kind ? language->name_kind(caller, kind % GCT_KIND_ALONE) : NULL;
}

#endif
