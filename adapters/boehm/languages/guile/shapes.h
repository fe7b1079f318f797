/* Tells what sort of Scheme value an object of the heap is, from its words alone.
 *
 * The first word of a value is odd and holds a tag, unless the value is a pair. But Guile also
 * keeps C structures and raw data in the heap, and those may begin with anything. So an object has
 * a shape only if its tag, its size, its kind in libgc and its other words all agree.
 *
 * Call these functions only under libgc's lock. They need no marks. */
#ifndef GCT_GUILE_SHAPES_H
#define GCT_GUILE_SHAPES_H

#include "layout.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum gct_guile_shape {
    GCT_GUILE_NO_SHAPE,
    GCT_GUILE_PAIR,
    GCT_GUILE_STRUCT, /* a record, an instance, a class or a module; structs.h checks it further */
    GCT_GUILE_SYMBOL,
    GCT_GUILE_KEYWORD,
    GCT_GUILE_VARIABLE,
    GCT_GUILE_VECTOR,
    GCT_GUILE_STRING,
    GCT_GUILE_STRING_BUFFER,
    GCT_GUILE_BYTEVECTOR,
    GCT_GUILE_BITVECTOR,
    GCT_GUILE_ARRAY,
    GCT_GUILE_BIGNUM,
    GCT_GUILE_FLONUM,
    GCT_GUILE_COMPLEX,
    GCT_GUILE_FRACTION,
    GCT_GUILE_HASH_TABLE,
    GCT_GUILE_WEAK_TABLE,
    GCT_GUILE_WEAK_SET,
    GCT_GUILE_WEAK_VECTOR,
    GCT_GUILE_CLOSURE,
    GCT_GUILE_PRIMITIVE,
    GCT_GUILE_CONTINUATION,
    GCT_GUILE_VM_CONTINUATION,
    GCT_GUILE_FRAME,
    GCT_GUILE_FLUID,
    GCT_GUILE_DYNAMIC_STATE,
    GCT_GUILE_ATOMIC_BOX,
    GCT_GUILE_POINTER,
    GCT_GUILE_SYNTAX,
    GCT_GUILE_VALUES,
    GCT_GUILE_PORT,
    GCT_GUILE_SMOB,
    GCT_GUILE_SHAPES
};

/* One of libgc's slots. It is packed so that it travels in two registers, which makes the naming of
 * a snapshot much faster. */
struct gct_guile_cell {
    const uintptr_t *words; /* NULL if there is no such slot */
    __extension__ uint64_t size : 56;
    __extension__ uint64_t kind : 8;
};

static inline struct gct_guile_cell gct_guile_cell(const void *words, uint64_t size, int kind)
{
    return (struct gct_guile_cell){words, size & (UINT64_MAX >> 8), (uint8_t)kind};
}

/* Finds the table of smob types. Call it once, before the functions below. */
void gct_guile_start_shapes(void);

/* Returns the slot that starts at this address. */
struct gct_guile_cell gct_guile_cell_at(uintptr_t address);

enum gct_guile_shape gct_guile_shape_of(struct gct_guile_cell cell);

/* Does the same, but is faster because it does not check the pointers in the object. So a C
 * structure of two words may pass for a pair. */
enum gct_guile_shape gct_guile_apparent_shape(struct gct_guile_cell cell);

/* Takes a word that is known to be a Scheme value. Returns the words of that value if it is in the
 * heap and has this shape, and otherwise NULL. */
const uintptr_t *gct_guile_as(enum gct_guile_shape shape, uintptr_t value);

/* Copies a symbol as UTF-8. Returns false if the value has no text, or if that does not fit. */
bool gct_guile_symbol_text(uintptr_t value, char *text, size_t capacity);

/* The number of a smob's type is below this. */
#define GCT_GUILE_SMOB_TYPES 256

static inline unsigned gct_guile_smob_number(const uintptr_t *smob)
{
    return smob[0] >> 8 & (GCT_GUILE_SMOB_TYPES - 1);
}

/* Copies the name of a smob's type. Returns false if it has none, or if it does not fit. */
bool gct_guile_smob_name(unsigned number, char *name, size_t capacity);

static inline size_t gct_guile_vector_length(const uintptr_t *vector)
{
    return vector[0] >> 8;
}

static inline bool gct_guile_has_procedure_tag(const uintptr_t *value)
{
    return (value[0] & GCT_GUILE_TAG_MASK) == GCT_GUILE_TAG_PROGRAM;
}

static inline size_t gct_guile_free_variable_count(const uintptr_t *procedure)
{
    return procedure[0] >> 16;
}

#endif
