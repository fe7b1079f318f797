/* Decodes the .debug_line section of an image. Guile writes one unit of DWARF 2 with one sequence
 * of rows, whatever the size of the image. Nothing here reads outside the section. */
#ifndef GCT_GUILE_LINE_TABLE_H
#define GCT_GUILE_LINE_TABLE_H

#include "../../../common/bytes.h"

/* Lines and columns count from 1. */
struct gct_guile_position {
    uint32_t line; /* 0 if it is unknown */
    uint16_t column;
    uint16_t file; /* 0 if the code came from no file */
};

/* A row holds from its offset in the bytecode up to that of the next row. */
struct gct_guile_row {
    uint32_t offset;
    struct gct_guile_position position;
};

struct gct_guile_line_table {
    struct gct_bytes files;
    struct gct_bytes program;
    uint8_t instruction_bytes;
    int line_base;
    uint8_t line_range;
    uint8_t first_special;
    struct gct_guile_row row; /* the latest that was decoded */
};

/* Returns false if the section is not in the form that Guile writes. */
bool gct_guile_open_line_table(const uint8_t *bytes, size_t size,
                               struct gct_guile_line_table *table);

/* Returns the name of the next file, or NULL after the last. */
const char *gct_guile_next_file(struct gct_guile_line_table *table);

/* Decodes the next row into `table->row`. Returns false after the last. Every row takes at least
 * one byte of the section, and offsets never fall. */
bool gct_guile_next_row(struct gct_guile_line_table *table);

#endif
