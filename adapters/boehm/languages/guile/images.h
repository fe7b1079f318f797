/* Keeps the list of Guile's images. An image is the ELF form of one compiled unit, which Guile has
 * mapped from a .go file or has copied from memory. It has the bytecode, the constants, the names
 * of the procedures and their lines. Guile never unloads one, so it can be read at any time. */
#ifndef GCT_GUILE_IMAGES_H
#define GCT_GUILE_IMAGES_H

#include "line_table.h"
#include "source_files.h"

struct gct_guile_section {
    const uint8_t *bytes;
    size_t size; /* 0 if the image lacks the section */
};

struct gct_guile_image {
    uintptr_t start;
    size_t size;
    struct gct_guile_section code;
    struct gct_guile_section symbols;
    struct gct_guile_section symbol_names;
    struct gct_guile_section lines;
    uintptr_t initialiser; /* the procedure that makes the constants, or 0 */
    /* File number 1 of the line table is the first of these. */
    struct gct_guile_source_file *files;
    size_t file_count;
    bool is_evaluator;                           /* it is the code that runs uncompiled code */
    const struct gct_guile_index *_Atomic index; /* see procedure_index.h */
};

/* Returns whether a range of roots is the writable data of an image, and if so fills in `image`
 * except for its files. */
bool gct_guile_read_image(uintptr_t start, uintptr_t end, struct gct_guile_image *image);

/* Finds the image's source files, and adds a copy of it to the list. It calls malloc. */
void gct_guile_add_image(const struct gct_guile_image *image);

/* Returns the image that contains `address`, or NULL. It takes no lock. */
struct gct_guile_image *gct_guile_image_at(uintptr_t address);

/* Whether any image so far has code of the user's. */
bool gct_guile_has_program_code(void);

static inline bool gct_guile_has_code_at(const struct gct_guile_image *image, uintptr_t address)
{
    return image && address - (uintptr_t)image->code.bytes < image->code.size;
}

/* Whether these bytes all lie in one image, as the constants of compiled code do. */
static inline bool gct_guile_is_static(uintptr_t address, size_t bytes)
{
    const struct gct_guile_image *image = gct_guile_image_at(address);
    return image && bytes <= image->start + image->size - address;
}

#endif
