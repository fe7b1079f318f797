/* Compares an object with the layout that its tag calls for; see shapes.h. */
#include "shapes.h"

#include "../../libgc.h"
#include "../reading.h"
#include "images.h"
#include "runtime.h"
#include "text.h"

#define NO_LENGTH 0

/* What the second word of a value holds. */
enum content { ANYTHING, A_VALUE, A_SLOT };

/* The layout of the values that have one tag. */
struct layout {
    enum gct_guile_shape shape;
    uint32_t flags;       /* the bits that the first word may have besides the tag and a length */
    uint8_t words;        /* without those that the length counts */
    uint8_t length_shift; /* where the length begins in the first word */
    uint8_t second;       /* an enum content */
};

static const struct layout layouts[GCT_GUILE_TAG_MASK + 1] = {
    [GCT_GUILE_TAG_SYMBOL] = {GCT_GUILE_SYMBOL, 0x100, 3, NO_LENGTH, A_VALUE},
    [GCT_GUILE_TAG_VARIABLE] = {GCT_GUILE_VARIABLE, 0, 2, NO_LENGTH, A_VALUE},
    [GCT_GUILE_TAG_VECTOR] = {GCT_GUILE_VECTOR, 0x80, 1, 8, ANYTHING},
    [GCT_GUILE_TAG_WEAK_VECTOR] = {GCT_GUILE_WEAK_VECTOR, 0, 1, 8, ANYTHING},
    [GCT_GUILE_TAG_STRING] = {GCT_GUILE_STRING, 0x300, 4, NO_LENGTH, A_VALUE},
    [GCT_GUILE_TAG_HASH_TABLE] = {GCT_GUILE_HASH_TABLE, 0, 4, NO_LENGTH, A_VALUE},
    [GCT_GUILE_TAG_POINTER] = {GCT_GUILE_POINTER, 0, 2, NO_LENGTH, ANYTHING},
    [GCT_GUILE_TAG_FLUID] = {GCT_GUILE_FLUID, 0x100, 2, NO_LENGTH, A_VALUE},
    [GCT_GUILE_TAG_DYNAMIC_STATE] = {GCT_GUILE_DYNAMIC_STATE, 0, 2, NO_LENGTH, A_VALUE},
    [GCT_GUILE_TAG_FRAME] = {GCT_GUILE_FRAME, 0x100, 2, NO_LENGTH, A_SLOT},
    [GCT_GUILE_TAG_KEYWORD] = {GCT_GUILE_KEYWORD, 0, 2, NO_LENGTH, A_VALUE},
    [GCT_GUILE_TAG_ATOMIC_BOX] = {GCT_GUILE_ATOMIC_BOX, 0, 2, NO_LENGTH, A_VALUE},
    [GCT_GUILE_TAG_SYNTAX] = {GCT_GUILE_SYNTAX, 0x100, 4, NO_LENGTH, A_VALUE},
    [GCT_GUILE_TAG_VALUES] = {GCT_GUILE_VALUES, 0, 1, 8, ANYTHING},
    [GCT_GUILE_TAG_PROGRAM] = {GCT_GUILE_CLOSURE, 0x3f00, 2, 16, ANYTHING},
    [GCT_GUILE_TAG_VM_CONTINUATION] = {GCT_GUILE_VM_CONTINUATION, 0, 2, NO_LENGTH, A_SLOT},
    [GCT_GUILE_TAG_WEAK_SET] = {GCT_GUILE_WEAK_SET, 0, 2, NO_LENGTH, A_SLOT},
    [GCT_GUILE_TAG_WEAK_TABLE] = {GCT_GUILE_WEAK_TABLE, 0, 2, NO_LENGTH, A_SLOT},
    [GCT_GUILE_TAG_ARRAY] = {GCT_GUILE_ARRAY, 0x1ff00, 3, 17, A_VALUE},
    [GCT_GUILE_TAG_BITVECTOR] = {GCT_GUILE_BITVECTOR, 0x80, 4, NO_LENGTH, ANYTHING},
    [GCT_GUILE_TAG_PORT] = {GCT_GUILE_PORT, 0xffffff00, 4, NO_LENGTH, ANYTHING},
};

/* libguile's scm_smob_descriptor. */
struct smob_type {
    uintptr_t name;
    uintptr_t others[7];
};

static const struct smob_type *smob_types;
static const long *smob_type_count;

void gct_guile_start_shapes(void)
{
    smob_types = gct_language_find_symbol("scm_smobs");
    smob_type_count = smob_types ? gct_language_find_symbol("scm_numsmob") : NULL;
}

bool gct_guile_smob_name(unsigned number, char *name, size_t capacity)
{
    return gct_language_read_text(&(struct gct_readable_range){0}, smob_types[number].name, name,
                                  capacity) &&
           *name;
}

struct gct_guile_cell gct_guile_cell_at(uintptr_t address)
{
    if (address % GC_GRANULE_BYTES != 0 || address < GCT_BOEHM_BLOCK_BYTES ||
        LIBGC(base)((void *)address) != (void *)address)
        return (struct gct_guile_cell){0};
    size_t size = 0;
    int kind = LIBGC(get_kind_and_size)((const void *)address, &size);
    return gct_guile_cell((const void *)address, size, kind);
}

/* Whether libgc could have given this cell for a request of so many bytes. It rounds up to a
 * granule, and beyond a few hundred bytes to a size that divides a block well. */
static bool is_sized_for(struct gct_guile_cell cell, size_t bytes)
{
    size_t slack = bytes < 256 ? 2 * GC_GRANULE_BYTES : GCT_BOEHM_BLOCK_BYTES;
    return bytes <= cell.size && cell.size - bytes < slack;
}

static enum gct_guile_shape shape_if(bool fits, enum gct_guile_shape shape)
{
    return fits ? shape : GCT_GUILE_NO_SHAPE;
}

static enum gct_guile_shape shape_of_number(struct gct_guile_cell cell)
{
    bool is_pointer_free = cell.kind == GC_I_PTRFREE;
    switch (cell.words[0] - GCT_GUILE_TAG_NUMBER) {
    case 0x100:
        return shape_if(is_pointer_free && cell.size >= 3 * GCT_WORD_BYTES, GCT_GUILE_BIGNUM);
    case 0x200:
        return shape_if(cell.size <= 2 * sizeof(double), GCT_GUILE_FLONUM);
    case 0x300:
        return shape_if(is_pointer_free && is_sized_for(cell, 3 * sizeof(double)),
                        GCT_GUILE_COMPLEX);
    case 0x400:
        return shape_if(!is_pointer_free && is_sized_for(cell, 4 * GCT_WORD_BYTES),
                        GCT_GUILE_FRACTION);
    default:
        return GCT_GUILE_NO_SHAPE;
    }
}

static bool is_string_buffer(struct gct_guile_cell cell)
{
    size_t length = cell.words[1];
    size_t width = cell.words[0] & GCT_GUILE_WIDE_BUFFER ? 4 : 1;
    return cell.kind == GC_I_PTRFREE &&
           (cell.words[0] & ~(uintptr_t)0xc00) == GCT_GUILE_TAG_STRING_BUFFER &&
           length < cell.size && is_sized_for(cell, 2 * GCT_WORD_BYTES + (length + 1) * width);
}

/* The bytes either follow the four words of the header, or are elsewhere. */
static bool is_bytevector(struct gct_guile_cell cell)
{
    if (cell.size < 4 * GCT_WORD_BYTES || cell.words[0] >> 17 != 0)
        return false;
    if (!(cell.words[0] & GCT_GUILE_CONTIGUOUS_BYTEVECTOR))
        return cell.kind == GC_I_NORMAL && is_sized_for(cell, 4 * GCT_WORD_BYTES);
    return cell.words[2] == (uintptr_t)&cell.words[4] &&
           cell.words[1] <= cell.size - 4 * GCT_WORD_BYTES;
}

/* A smob that has a mark function is of a kind of its own. The entries of weak tables, which begin
 * with a hash, are too, but their slots are larger. */
static bool is_smob(struct gct_guile_cell cell)
{
    if (cell.kind == GC_I_PTRFREE || (cell.words[0] & 0xff) != GCT_GUILE_TAG_SMOB ||
        !smob_type_count || (long)gct_guile_smob_number(cell.words) >= *smob_type_count ||
        cell.words[0] > UINT32_MAX)
        return false;
    if (cell.kind == GC_I_NORMAL)
        return cell.size <= 6 * GCT_WORD_BYTES;
    return gct_guile_cell_at((uintptr_t)cell.words).size == 4 * GCT_WORD_BYTES;
}

static enum gct_guile_shape shape_by_layout(struct gct_guile_cell cell)
{
    uintptr_t header = cell.words[0];
    unsigned tag = header & GCT_GUILE_TAG_MASK;
    const struct layout *layout = &layouts[tag];
    size_t length = layout->length_shift == NO_LENGTH ? 0 : header >> layout->length_shift;
    uintptr_t flags = header - tag - (length << layout->length_shift);
    size_t words = layout->words + (tag == GCT_GUILE_TAG_ARRAY ? 3 * length : length);
    bool is_pointer_free = layout->shape == GCT_GUILE_WEAK_VECTOR;
    if (cell.kind != (is_pointer_free ? GC_I_PTRFREE : GC_I_NORMAL) ||
        (flags & ~(uintptr_t)layout->flags) != 0 || length > cell.size ||
        !is_sized_for(cell, words * GCT_WORD_BYTES))
        return GCT_GUILE_NO_SHAPE;
    /* libgc has cleared the rest of the slot, which tells an empty vector from a pair of words that
     * happens to begin with its tag. */
    if (words == 1 && !is_pointer_free && cell.words[1] != 0)
        return GCT_GUILE_NO_SHAPE;
    if (tag == GCT_GUILE_TAG_PROGRAM && flags != 0)
        return flags & GCT_GUILE_CONTINUATION_FLAGS ? GCT_GUILE_CONTINUATION : GCT_GUILE_PRIMITIVE;
    return layout->shape;
}

enum gct_guile_shape gct_guile_apparent_shape(struct gct_guile_cell cell)
{
    if (!cell.words || cell.size < GCT_WORD_BYTES)
        return GCT_GUILE_NO_SHAPE;
    uintptr_t header = cell.words[0];
    /* No value is 0, and an entry of a free list is 0 after its first word. */
    if (header % 2 == 0)
        return shape_if(cell.kind == GC_I_NORMAL && cell.size == 2 * GCT_WORD_BYTES &&
                            header != 0 && cell.words[1] != 0 && cell.words[1] % 2 == 0,
                        GCT_GUILE_PAIR);
    if (header % 8 == 1)
        return shape_if(cell.kind == GC_I_NORMAL, GCT_GUILE_STRUCT);
    switch (header & GCT_GUILE_TAG_MASK) {
    case GCT_GUILE_TAG_NUMBER:
        return shape_of_number(cell);
    case GCT_GUILE_TAG_STRING_BUFFER:
        return shape_if(is_string_buffer(cell), GCT_GUILE_STRING_BUFFER);
    case GCT_GUILE_TAG_BYTEVECTOR:
        return shape_if(is_bytevector(cell), GCT_GUILE_BYTEVECTOR);
    case GCT_GUILE_TAG_SMOB:
        return shape_if(is_smob(cell), GCT_GUILE_SMOB);
    default:
        return shape_by_layout(cell);
    }
}

/* Small integers, characters and constants such as #f are held in the word itself. */
static bool is_immediate(uintptr_t word)
{
    return word % 4 == 2 || ((word & 0xff) == 0x04 && word >> 8 < 16) ||
           ((word & 0xff) == 0x0c && word >> 8 <= 0x10ffff);
}

/* Whether a word of `holder` can be a Scheme value. A holder of only two words could match a layout
 * by chance, so the object that its word points to must then have a shape too. */
static bool is_value(uintptr_t word, struct gct_guile_cell holder)
{
    if (word % 8 != 0)
        return is_immediate(word);
    struct gct_guile_cell cell = gct_guile_cell_at(word);
    if (cell.words)
        return holder.size > 2 * GCT_WORD_BYTES ||
               gct_guile_apparent_shape(cell) != GCT_GUILE_NO_SHAPE;
    return gct_guile_is_static(word, GCT_WORD_BYTES) || gct_guile_is_in_libguile(word);
}

enum gct_guile_shape gct_guile_shape_of(struct gct_guile_cell cell)
{
    enum gct_guile_shape shape = gct_guile_apparent_shape(cell);
    if (shape == GCT_GUILE_PAIR)
        return shape_if(is_value(cell.words[0], cell) && is_value(cell.words[1], cell), shape);
    if (shape == GCT_GUILE_NO_SHAPE || shape == GCT_GUILE_STRUCT)
        return shape;
    switch (layouts[cell.words[0] & GCT_GUILE_TAG_MASK].second) {
    case A_VALUE:
        return shape_if(is_value(cell.words[1], cell), shape);
    case A_SLOT:
        return shape_if(gct_language_slot(cell.words[1], GCT_WORD_BYTES) != NULL, shape);
    default:
        return shape;
    }
}

const uintptr_t *gct_guile_as(enum gct_guile_shape shape, uintptr_t value)
{
    struct gct_guile_cell cell = gct_guile_cell_at(value);
    return gct_guile_apparent_shape(cell) == shape ? cell.words : NULL;
}

static bool is_readable(uintptr_t address, size_t bytes)
{
    return gct_language_slot(address, bytes) || gct_guile_is_static(address, bytes);
}

/* Copies an ASCII symbol that is in the heap or in an image, as nearly all are. A snapshot reads
 * thousands of names, and gct_guile_read_text would make system calls for each. */
static bool copy_plain_symbol(uintptr_t value, char *text, size_t capacity)
{
    const uintptr_t *symbol = gct_guile_as(GCT_GUILE_SYMBOL, value);
    if (!symbol || symbol[1] % GCT_WORD_BYTES != 0 || !is_readable(symbol[1], 2 * GCT_WORD_BYTES))
        return false;
    const uintptr_t *buffer = (const uintptr_t *)symbol[1];
    size_t length = buffer[1];
    if ((buffer[0] & (GCT_GUILE_WIDE_BUFFER | GCT_GUILE_TAG_MASK)) != GCT_GUILE_TAG_STRING_BUFFER ||
        length >= capacity || !is_readable(symbol[1], 2 * GCT_WORD_BYTES + length))
        return false;
    const unsigned char *letters = (const unsigned char *)&buffer[2];
    for (size_t i = 0; i < length; i++) {
        if (letters[i] == 0 || letters[i] > 0x7f)
            return false;
        text[i] = (char)letters[i];
    }
    text[length] = '\0';
    return true;
}

bool gct_guile_symbol_text(uintptr_t value, char *text, size_t capacity)
{
    return copy_plain_symbol(value, text, capacity) ||
           gct_guile_read_text(&(struct gct_readable_range){0}, value, text, capacity);
}
