/* Finds the line of a frame from its method and its offset. Mono's stack walk does not say which
 * machine code the frame runs, and there may be several *variants*. A method is compiled once for
 * each domain. An instance of a generic method may run code that it shares with other instances,
 * and a method with several type parameters can have several such codes. A frame gets a line only
 * if all the variants that it may be running agree.
 *
 * Few methods ever appear in a stack, so a line table is built when it is first needed.
 *
 * The index has no lock of its own. It calls only functions of Mono that read metadata, and so
 * never reaches a safepoint. If it is all zeros, it is empty. */
#ifndef GCT_MONO_CODE_INDEX_H
#define GCT_MONO_CODE_INDEX_H

#include "../common/pair_table.h"
#include "line_table.h"

struct gct_mono_code_index {
    struct gct_mono_variant *all;
    /* The first variant of each method, or for shared code, of each image and token. */
    struct gct_pair_table first;
    bool has_shared;
};

struct gct_mono_code {
    MonoJitInfo *info;
    MonoDomain *domain;
    gct_mono_symbols *symbols;
    bool is_shared;
};

/* If every call has `builds_table`, a signal handler may use gct_mono_line_of_frame. Returns
 * whether the code may change the lines that earlier frames were given. */
bool gct_mono_index_code(struct gct_mono_code_index *index, struct gct_mono_code code,
                         bool builds_table);

/* Forgets the code that has this domain or these symbols. */
void gct_mono_forget_code(struct gct_mono_code_index *index, const void *owner);

/* Returns NULL if the line is not certain. Sets `runs_shared_code` if the method is a generic
 * instance that has no code of its own, so that the line is from the shared code's table. */
struct gct_mono_line *gct_mono_line_of_frame(struct gct_mono_code_index *index, MonoMethod *method,
                                             uint32_t offset, enum gct_mono_activity activity,
                                             bool *runs_shared_code);

#endif
