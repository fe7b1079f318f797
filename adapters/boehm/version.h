/* Which versions of libgc the adapter was written for. */
#ifndef GCT_BOEHM_VERSION_H
#define GCT_BOEHM_VERSION_H

/* Says on standard error if the process has a later one, whose new functions would go unseen. */
void gct_boehm_warn_if_too_new(void);

#endif
