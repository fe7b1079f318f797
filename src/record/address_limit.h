/* Keeps the recorder from using address space that the program needs. Under RLIMIT_AS or
 * RLIMIT_DATA our mappings count against the program's allowance, although little of them is ever
 * touched. So a recording starts only if there is ample room, and ends while there is still some.
 * These functions take no lock and do not allocate, so the drain may call them. */
#ifndef GCT_RECORD_ADDRESS_LIMIT_H
#define GCT_RECORD_ADDRESS_LIMIT_H

#include "record/os.h"

/* Returns whether the limits leave room for the recorder's `own_bytes`, and several times as much
 * for the program. `usage` is a descriptor that these functions keep open to read the process's
 * size. */
bool gct_address_limit_allows_start(struct gct_descriptor *usage, uint64_t own_bytes);

/* Returns how long the recording may continue before it has to check again, or 0 if it must end
 * now. */
uint64_t gct_address_limit_safe_ns(struct gct_descriptor *usage, uint64_t own_bytes);

#endif
