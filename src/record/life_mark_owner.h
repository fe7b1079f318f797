/* Makes the drain's thread the owner of the trace's life mark; see container/life_mark.h.
 *
 * The recorder writes the mark only with system calls, and maps it only for the kernel to use, so
 * the mark cannot cause a SIGBUS. If any step fails, the mark has no owner, and a copy of the trace
 * reads as that of a killed process. */
#ifndef GCT_RECORD_LIFE_MARK_OWNER_H
#define GCT_RECORD_LIFE_MARK_OWNER_H

#include <stdint.h>

/* All zeros means that the trace has no mark. */
struct gct_mark_owner {
    uint64_t offset; /* of the mark in the file; it ends on a page boundary */
    char *page;      /* the mapping that ends with the mark, or NULL */
    uint32_t thread;
};

/* The calling thread must use no robust mutex from then on. When it ends, the mark says that the
 * process has died, so a thread that takes over its work must claim the mark again. */
void gct_mark_owner_claim(struct gct_mark_owner *owner, int fd);

/* Removes the mapping, and leaves the mark as it is. Only the owner may call this while it runs. */
void gct_mark_owner_release(struct gct_mark_owner *owner);

#endif
