/* Finds the bounds of the calling thread's stack. */
#ifndef GCT_ADAPTERS_OWN_STACK_H
#define GCT_ADAPTERS_OWN_STACK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Sets `start` to the stack's lowest address and `size` to its bytes. Returns false, and changes
 * neither, if the C library cannot tell. It calls malloc, so the world must not be stopped. */
static inline bool gct_find_own_stack(uintptr_t *start, size_t *size)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return false;
    void *lowest = NULL;
    bool is_found = pthread_attr_getstack(&attributes, &lowest, size) == 0;
    pthread_attr_destroy(&attributes);
    if (is_found)
        *start = (uintptr_t)lowest;
    return is_found;
}

#endif
