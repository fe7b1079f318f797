/* Colour and the progress line, which are shown only on a terminal. */
#ifndef GCT_CLI_TERMINAL_H
#define GCT_CLI_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>

bool gct_output_takes_colour(void);

/* The `progress` function of an analysis context. It shows nothing for a pass that ends quickly. */
void gct_show_progress(double fraction);

/* Shows how many of several traces have been read, and erases that once all have. */
void gct_show_trace_count(size_t done, size_t count);

/* The `progress` function for one of those traces, which lets the count appear while a large one is
 * being read. Any thread may call these two. */
void gct_renew_trace_count(double fraction);

#endif
