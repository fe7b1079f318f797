/* Mono scans stacks conservatively, so an address that our finished calls have left behind could
 * keep its object alive. */
#ifndef GCT_MONO_STALE_ADDRESSES_H
#define GCT_MONO_STALE_ADDRESSES_H

/* Erases what the caller's callees have left. The caller's own frame must hold no such address. */
void gct_mono_erase_stale_addresses(void);

#endif
