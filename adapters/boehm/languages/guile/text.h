/* Reads the Scheme values that naming code needs: texts, and the lists that hold them. Every
 * function checks its reads with the kernel, and so may run in a signal handler. */
#ifndef GCT_GUILE_TEXT_H
#define GCT_GUILE_TEXT_H

#include "../reading.h"

/* Copies a string or a symbol as UTF-8. Returns false if `value` is neither, or does not fit. */
bool gct_guile_read_text(struct gct_readable_range *known, uintptr_t value, char *text,
                         size_t capacity);

/* Returns false if `value` is not a pair. */
bool gct_guile_read_pair(struct gct_readable_range *known, uintptr_t value, uintptr_t *car,
                         uintptr_t *cdr);

/* Returns false if `value` is not a variable. */
bool gct_guile_read_variable(struct gct_readable_range *known, uintptr_t value,
                             uintptr_t *contents);

#endif
