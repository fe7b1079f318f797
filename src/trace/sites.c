/* Finds the site of a stack that the trace defines. */
#include "trace/sites.h"

/* The search gives up after this many frames, which bounds its cost when no frame is the program's
 * own. */
#define MAX_SITE_FRAMES 512U

const char *gct_site_of(const gct_names *names, uint64_t stack)
{
    const char *site = NULL;
    int best = -1;
    size_t depth = 0;
    for (struct gct_frame frame = {stack, NULL}; best < GCT_SITE_OWN && depth++ < MAX_SITE_FRAMES &&
                                                 gct_names_frame(names, frame.caller, &frame);) {
        int rank = (int)gct_rank_site(frame.method);
        site = rank > best ? frame.method : site;
        best = MAX(best, rank);
    }
    return site;
}
