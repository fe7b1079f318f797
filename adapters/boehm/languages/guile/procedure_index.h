/* Indexes the procedures of an image, and the source positions of their instructions. An index is
 * made when it is first needed, and is never freed. Every function here may run in a signal handler
 * or with the world stopped. */
#ifndef GCT_GUILE_PROCEDURE_INDEX_H
#define GCT_GUILE_PROCEDURE_INDEX_H

#include "images.h"

struct gct_guile_procedure {
    uint32_t start; /* offsets in the bytecode */
    uint32_t end;
    uint32_t first_row; /* the first of its rows may begin in an earlier procedure */
    uint32_t end_row;
    struct gct_guile_position position;
    const char *name; /* empty if it has none */
};

/* A position at which the top level has code. */
struct gct_guile_form {
    struct gct_guile_position position;
    const struct gct_guile_procedure
        *inlined; /* the procedure that the code was copied from, if any */
};

struct gct_guile_index {
    const struct gct_guile_image *image;
    struct gct_guile_procedure *procedures;
    size_t procedure_count;
    struct gct_guile_row *rows;
    size_t row_count;
    struct gct_guile_form *forms; /* a hash table, in which a line of 0 marks a free entry */
    size_t form_capacity;
    /* One entry for each word of the bytecode, in which procedures.c caches its results. */
    _Atomic uint32_t *codes;
};

/* Call gct_guile_index_of, which calls this the first time. */
const struct gct_guile_index *gct_guile_make_index(struct gct_guile_image *image);

/* Returns NULL if there is no memory. */
static inline const struct gct_guile_index *gct_guile_index_of(struct gct_guile_image *image)
{
    const struct gct_guile_index *index = image->index;
    return index ? index : gct_guile_make_index(image);
}

/* Returns the procedure whose bytecode contains the address, or NULL. */
const struct gct_guile_procedure *gct_guile_procedure_at(const struct gct_guile_index *index,
                                                         uintptr_t address);

/* Returns the position's entry in `forms`, or the free one where it belongs. */
struct gct_guile_form *gct_guile_form_at(const struct gct_guile_index *index,
                                         struct gct_guile_position position);

/* The path is empty if the position has no file. */
struct gct_guile_source_file gct_guile_file_of(const struct gct_guile_index *index,
                                               struct gct_guile_position position);

/* Whether the procedure runs the image's top-level forms, or makes its constants. */
bool gct_guile_is_top_level(const struct gct_guile_index *index,
                            const struct gct_guile_procedure *procedure);

static inline bool gct_guile_is_before(struct gct_guile_position a, struct gct_guile_position b)
{
    return a.line < b.line || (a.line == b.line && a.column < b.column);
}

static inline bool gct_guile_is_same(struct gct_guile_position a, struct gct_guile_position b)
{
    return a.file == b.file && a.line == b.line && a.column == b.column;
}

#endif
