/* Compares an object with the layout that its tag calls for; see shapes.h. */
#include "shapes.h"

#include "../../libgc.h"
#include "../reading.h"
#include "images.h"
#include "runtime.h"
#include "text.h"

#define WORD sizeof(uintptr_t)
#define TAG_MASK 0x7fU
#define NO_LENGTH 0

#define WIDE_BUFFER 0x400U
#define CONTIGUOUS_BYTEVECTOR (0x100U << 7)
#define CONTINUATION_FLAGS 0x1800U

enum tag {
    TAG_NUMBER = 0x17,
    TAG_STRING_BUFFER = 0x27,
    TAG_PROGRAM = 0x45,
    TAG_BYTEVECTOR = 0x4d,
    TAG_ARRAY = 0x5d,
    TAG_SMOB = 0x77
};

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

static const struct layout layouts[TAG_MASK + 1] = {
    [0x05] = {GCT_GUILE_SYMBOL, 0x100, 3, NO_LENGTH, A_VALUE},
    [0x07] = {GCT_GUILE_VARIABLE, 0, 2, NO_LENGTH, A_VALUE},
    [0x0d] = {GCT_GUILE_VECTOR, 0x80, 1, 8, ANYTHING},
    [0x0f] = {GCT_GUILE_WEAK_VECTOR, 0, 1, 8, ANYTHING},
    [0x15] = {GCT_GUILE_STRING, 0x300, 4, NO_LENGTH, A_VALUE},
    [0x1d] = {GCT_GUILE_HASH_TABLE, 0, 4, NO_LENGTH, A_VALUE},
    [0x1f] = {GCT_GUILE_POINTER, 0, 2, NO_LENGTH, ANYTHING},
    [0x25] = {GCT_GUILE_FLUID, 0x100, 2, NO_LENGTH, A_VALUE},
    [0x2d] = {GCT_GUILE_DYNAMIC_STATE, 0, 2, NO_LENGTH, A_VALUE},
    [0x2f] = {GCT_GUILE_FRAME, 0x100, 2, NO_LENGTH, A_SLOT},
    [0x35] = {GCT_GUILE_KEYWORD, 0, 2, NO_LENGTH, A_VALUE},
    [0x37] = {GCT_GUILE_ATOMIC_BOX, 0, 2, NO_LENGTH, A_VALUE},
    [0x3d] = {GCT_GUILE_SYNTAX, 0x100, 4, NO_LENGTH, A_VALUE},
    [0x3f] = {GCT_GUILE_VALUES, 0, 1, 8, ANYTHING},
    [TAG_PROGRAM] = {GCT_GUILE_CLOSURE, 0x3f00, 2, 16, ANYTHING},
    [0x47] = {GCT_GUILE_VM_CONTINUATION, 0, 2, NO_LENGTH, A_SLOT},
    [0x55] = {GCT_GUILE_WEAK_SET, 0, 2, NO_LENGTH, A_SLOT},
    [0x57] = {GCT_GUILE_WEAK_TABLE, 0, 2, NO_LENGTH, A_SLOT},
    [TAG_ARRAY] = {GCT_GUILE_ARRAY, 0x1ff00, 3, 17, A_VALUE},
    [0x5f] = {GCT_GUILE_BITVECTOR, 0x80, 4, NO_LENGTH, ANYTHING},
    [0x7d] = {GCT_GUILE_PORT, 0xffffff00, 4, NO_LENGTH, ANYTHING},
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
    switch (cell.words[0] - TAG_NUMBER) {
    case 0x100:
        return shape_if(is_pointer_free && cell.size >= 3 * WORD, GCT_GUILE_BIGNUM);
    case 0x200:
        return shape_if(cell.size <= 2 * sizeof(double), GCT_GUILE_FLONUM);
    case 0x300:
        return shape_if(is_pointer_free && is_sized_for(cell, 3 * sizeof(double)),
                        GCT_GUILE_COMPLEX);
    case 0x400:
        return shape_if(!is_pointer_free && is_sized_for(cell, 4 * WORD), GCT_GUILE_FRACTION);
    default:
        return GCT_GUILE_NO_SHAPE;
    }
}

static bool is_string_buffer(struct gct_guile_cell cell)
{
    size_t length = cell.words[1];
    size_t width = cell.words[0] & WIDE_BUFFER ? 4 : 1;
    return cell.kind == GC_I_PTRFREE && (cell.words[0] & ~(uintptr_t)0xc00) == TAG_STRING_BUFFER &&
           length < cell.size && is_sized_for(cell, 2 * WORD + (length + 1) * width);
}

/* The bytes either follow the four words of the header, or are elsewhere. */
static bool is_bytevector(struct gct_guile_cell cell)
{
    if (cell.size < 4 * WORD || cell.words[0] >> 17 != 0)
        return false;
    if (!(cell.words[0] & CONTIGUOUS_BYTEVECTOR))
        return cell.kind == GC_I_NORMAL && is_sized_for(cell, 4 * WORD);
    return cell.words[2] == (uintptr_t)&cell.words[4] && cell.words[1] <= cell.size - 4 * WORD;
}

/* A smob that has a mark function is of a kind of its own. The entries of weak tables, which begin
 * with a hash, are too, but their slots are larger. */
static bool is_smob(struct gct_guile_cell cell)
{
    if (cell.kind == GC_I_PTRFREE || (cell.words[0] & 0xff) != TAG_SMOB || !smob_type_count ||
        (long)gct_guile_smob_number(cell.words) >= *smob_type_count || cell.words[0] > UINT32_MAX)
        return false;
    if (cell.kind == GC_I_NORMAL)
        return cell.size <= 6 * WORD;
    return gct_guile_cell_at((uintptr_t)cell.words).size == 4 * WORD;
}

static enum gct_guile_shape shape_by_layout(struct gct_guile_cell cell)
{
    uintptr_t header = cell.words[0];
    unsigned tag = header & TAG_MASK;
    const struct layout *layout = &layouts[tag];
    size_t length = layout->length_shift == NO_LENGTH ? 0 : header >> layout->length_shift;
    uintptr_t flags = header - tag - (length << layout->length_shift);
    size_t words = layout->words + (tag == TAG_ARRAY ? 3 * length : length);
    bool is_pointer_free = layout->shape == GCT_GUILE_WEAK_VECTOR;
    if (cell.kind != (is_pointer_free ? GC_I_PTRFREE : GC_I_NORMAL) ||
        (flags & ~(uintptr_t)layout->flags) != 0 || length > cell.size ||
        !is_sized_for(cell, words * WORD))
        return GCT_GUILE_NO_SHAPE;
    /* libgc has cleared the rest of the slot, which tells an empty vector from a pair of words that
     * happens to begin with its tag. */
    if (words == 1 && !is_pointer_free && cell.words[1] != 0)
        return GCT_GUILE_NO_SHAPE;
    if (tag == TAG_PROGRAM && flags != 0)
        return flags & CONTINUATION_FLAGS ? GCT_GUILE_CONTINUATION : GCT_GUILE_PRIMITIVE;
    return layout->shape;
}

enum gct_guile_shape gct_guile_apparent_shape(struct gct_guile_cell cell)
{
    if (!cell.words || cell.size < WORD)
        return GCT_GUILE_NO_SHAPE;
    uintptr_t header = cell.words[0];
    /* No value is 0, and an entry of a free list is 0 after its first word. */
    if (header % 2 == 0)
        return shape_if(cell.kind == GC_I_NORMAL && cell.size == 2 * WORD && header != 0 &&
                            cell.words[1] != 0 && cell.words[1] % 2 == 0,
                        GCT_GUILE_PAIR);
    if (header % 8 == 1)
        return shape_if(cell.kind == GC_I_NORMAL, GCT_GUILE_STRUCT);
    switch (header & TAG_MASK) {
    case TAG_NUMBER:
        return shape_of_number(cell);
    case TAG_STRING_BUFFER:
        return shape_if(is_string_buffer(cell), GCT_GUILE_STRING_BUFFER);
    case TAG_BYTEVECTOR:
        return shape_if(is_bytevector(cell), GCT_GUILE_BYTEVECTOR);
    case TAG_SMOB:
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

/* An object of two words shows little of its own, so for its sake we look at what it points to. */
static bool is_value(uintptr_t word, struct gct_guile_cell holder)
{
    if (word % 8 != 0)
        return is_immediate(word);
    struct gct_guile_cell cell = gct_guile_cell_at(word);
    if (cell.words)
        return holder.size > 2 * WORD || gct_guile_apparent_shape(cell) != GCT_GUILE_NO_SHAPE;
    return gct_guile_is_static(word, WORD) || gct_guile_is_in_libguile(word);
}

enum gct_guile_shape gct_guile_shape_of(struct gct_guile_cell cell)
{
    enum gct_guile_shape shape = gct_guile_apparent_shape(cell);
    if (shape == GCT_GUILE_PAIR)
        return shape_if(is_value(cell.words[0], cell) && is_value(cell.words[1], cell), shape);
    if (shape == GCT_GUILE_NO_SHAPE || shape == GCT_GUILE_STRUCT)
        return shape;
    switch (layouts[cell.words[0] & TAG_MASK].second) {
    case A_VALUE:
        return shape_if(is_value(cell.words[1], cell), shape);
    case A_SLOT:
        return shape_if(gct_language_slot(cell.words[1], WORD) != NULL, shape);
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

/* The general way takes system calls, and a snapshot reads thousands of names. Nearly all are
 * ASCII, in the heap or in an image. */
static bool copy_plain_symbol(uintptr_t value, char *text, size_t capacity)
{
    const uintptr_t *symbol = gct_guile_as(GCT_GUILE_SYMBOL, value);
    if (!symbol || symbol[1] % WORD != 0 || !is_readable(symbol[1], 2 * WORD))
        return false;
    const uintptr_t *buffer = (const uintptr_t *)symbol[1];
    size_t length = buffer[1];
    if ((buffer[0] & (WIDE_BUFFER | TAG_MASK)) != TAG_STRING_BUFFER || length >= capacity ||
        !is_readable(symbol[1], 2 * WORD + length))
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
