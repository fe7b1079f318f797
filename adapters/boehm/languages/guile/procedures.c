/* Answers questions about an address from three parts: procedure_index.h finds its procedure,
 * nesting.h finds the definition that its code came from, and procedure_names.h names those. */
#include "procedures.h"

#include "layout.h"
#include "nesting.h"
#include "procedure_names.h"

#include <stdatomic.h>

/* An entry of the index's `codes` is 0 until it is needed. It then holds a gct_guile_code: the low
 * two bits are its flags, and the rest is the offset of its address plus one word, which keeps the
 * entry from being 0. This value stands for a code whose address is 0. */
#define NO_ADDRESS 1U

/* Returns the first address of the procedure that has the same line and origin as `location`. */
static uintptr_t first_like(const struct gct_guile_index *index, uintptr_t address,
                            struct gct_guile_location location)
{
    const struct gct_guile_procedure *procedure = location.procedure;
    for (size_t i = procedure->first_row; i < procedure->end_row; i++) {
        const struct gct_guile_row *row = &index->rows[i];
        if (row->position.line != location.position.line || row->offset % GCT_GUILE_CODE_BYTES != 0)
            continue;
        uintptr_t first = (uintptr_t)index->image->code.bytes +
                          (row->offset > procedure->start ? row->offset : procedure->start);
        if (first == address)
            break;
        struct gct_guile_location there = gct_guile_locate(index, first);
        if (there.inlined == location.inlined && there.position.line == location.position.line)
            return first;
    }
    return address;
}

static __attribute__((noinline)) uint32_t work_out_code(const struct gct_guile_index *index,
                                                        uintptr_t address)
{
    struct gct_guile_location location = gct_guile_locate(index, address);
    if (location.procedure && gct_guile_is_look_up(location.procedure))
        return NO_ADDRESS;
    uintptr_t first = location.procedure ? first_like(index, address, location) : address;
    uintptr_t word = (first - (uintptr_t)index->image->code.bytes) / GCT_GUILE_CODE_BYTES;
    bool is_program = gct_guile_file_of(index, location.position).role == GCT_ROLE_PROGRAM;
    return (uint32_t)(word + 1) * GCT_GUILE_CODE_BYTES | (is_program ? GCT_GUILE_IS_PROGRAM : 0) |
           (location.inlined ? GCT_GUILE_IS_INLINED : 0);
}

struct gct_guile_code gct_guile_code_at(struct gct_guile_image *image, uintptr_t address)
{
    const struct gct_guile_index *index = gct_guile_index_of(image);
    if (!index)
        return (struct gct_guile_code){address, 0};
    uintptr_t start = (uintptr_t)image->code.bytes;
    _Atomic uint32_t *cached = &index->codes[(address - start) / GCT_GUILE_CODE_BYTES];
    /* Relaxed, because every thread would work out the same value. */
    uint32_t code = atomic_load_explicit(cached, memory_order_relaxed);
    if (code == 0) {
        code = work_out_code(index, address);
        atomic_store_explicit(cached, code, memory_order_relaxed);
    }
    if (code == NO_ADDRESS)
        return (struct gct_guile_code){0};
    unsigned flags = code % GCT_GUILE_CODE_BYTES;
    return (struct gct_guile_code){start + code - flags - GCT_GUILE_CODE_BYTES, flags};
}

void gct_guile_describe_code(struct gct_guile_image *image, uintptr_t address,
                             struct gct_language_frame *frame)
{
    const struct gct_guile_index *index = gct_guile_index_of(image);
    struct gct_guile_location location = gct_guile_locate(index, address);
    gct_guile_name_procedure(index, location.inlined ? location.inlined : location.procedure,
                             frame);
    frame->line = *frame->file ? location.position.line : 0;
}

void gct_guile_describe_procedure(struct gct_guile_image *image, uintptr_t address,
                                  struct gct_language_frame *frame)
{
    const struct gct_guile_index *index = gct_guile_index_of(image);
    gct_guile_name_procedure(index, index ? gct_guile_procedure_at(index, address) : NULL, frame);
}

uintptr_t gct_guile_procedure_start(struct gct_guile_image *image, uintptr_t address)
{
    const struct gct_guile_index *index = gct_guile_index_of(image);
    const struct gct_guile_procedure *procedure =
        index ? gct_guile_procedure_at(index, address) : NULL;
    return procedure ? (uintptr_t)image->code.bytes + procedure->start : 0;
}
