/* What only a terminal gets: colour and progress. */
#ifndef GCT_CLI_TERMINAL_H
#define GCT_CLI_TERMINAL_H

#include <stdbool.h>

bool gct_output_takes_colour(void);

/* For struct gct_subject. A pass that ends soon shows nothing. */
void gct_show_progress(double fraction);

#endif
