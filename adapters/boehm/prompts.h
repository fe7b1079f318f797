/* The collections that are made only for a snapshot: on request, after a period, and at exit. */
#ifndef GCT_BOEHM_PROMPTS_H
#define GCT_BOEHM_PROMPTS_H

#include <gctrail/record.h>

void gct_boehm_watch_prompts(const struct gct_config *config);

/* On the thread that has just initialised libgc. */
void gct_boehm_prompts_after_init(void);

/* Collects if a snapshot waits. For the start of an allocation, where libgc might do so too. */
void gct_boehm_serve_prompt(void);

/* Has the program's next allocation collect for a snapshot. The world may be stopped. */
void gct_boehm_prompt_soon(void);

/* Whether the calling thread's collection is one of these. */
bool gct_boehm_is_prompted(void);

#endif
