/* The tables of `leaks` that have a row for each leak, or for each of its parts and stacks. */
#ifndef GCT_REPORT_LEAK_ROWS_H
#define GCT_REPORT_LEAK_ROWS_H

#include "analyze/heap/leaks.h"
#include "report/table.h"

const char *gct_verdict_word(enum gct_verdict verdict);

/* Adds the tables `rows`, `holders`, `parts`, `stacks` and `settled`. */
void gct_add_leak_tables(const gct_leaks *leaks, struct gct_result *result);

/* Rounds an estimate for a cell. */
uint64_t gct_rounded(double estimate);

#endif
