/* Lets a language module read a runtime's memory without any risk of a fault. Unless its comment
 * says otherwise, a function here may run in a signal handler or with the world stopped. */
#ifndef GCT_BOEHM_LANGUAGE_READING_H
#define GCT_BOEHM_LANGUAGE_READING_H

#include "../unwind_step.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These three read any address. `known` is memory that is known to be readable. Start it as {0},
 * and keep it for one call of a hook, because memory can be unmapped later. A read outside it costs
 * a system call, and moves it to that page. Each returns false if the memory is not readable. */
static inline bool gct_language_read_word(struct gct_readable_range *known, uintptr_t address,
                                          uintptr_t *word)
{
    return gct_read_stack_word(known, address, word);
}

bool gct_language_read(struct gct_readable_range *known, uintptr_t address, void *copy,
                       size_t size);

/* Copies a text that ends with a null byte. It also fails if the text does not fit. */
bool gct_language_read_text(struct gct_readable_range *known, uintptr_t address, char *text,
                            size_t capacity);

/* Returns `address` if one of libgc's slots starts there and has at least `size` bytes, and
 * otherwise NULL. The slot may be free. This makes no system call, but it must not run in a signal
 * handler, where libgc's tables may be half changed. */
const void *gct_language_slot(uintptr_t address, size_t size);

/* Returns the address of a function or variable that the program or one of its libraries exports,
 * or NULL. Only `recognise` and `start` may call it. */
void *gct_language_find_symbol(const char *name);

#endif
