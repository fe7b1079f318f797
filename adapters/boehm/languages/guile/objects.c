/* Gives each object of the heap the name that a Scheme programmer knows it by. */
#include "objects.h"

#include "modules.h"
#include "parts.h"
#include "procedures.h"
#include "runtime.h"
#include "shapes.h"
#include "structs.h"
#include "thread_roots.h"
#include "type_references.h"
#include "variables.h"

#include "../../address_map.h"
#include "../../libgc.h"
#include "../names.h"

#include <string.h>

#define MAX_ELEMENTS 8U /* of a vector, that are read to find their type */

static const char *const shape_names[GCT_GUILE_SHAPES] = {
    [GCT_GUILE_PAIR] = "pair",
    [GCT_GUILE_SYMBOL] = "symbol",
    [GCT_GUILE_KEYWORD] = "keyword",
    [GCT_GUILE_VARIABLE] = "variable",
    [GCT_GUILE_VECTOR] = "vector",
    [GCT_GUILE_STRING] = "string",
    [GCT_GUILE_STRING_BUFFER] = "string buffer",
    [GCT_GUILE_BYTEVECTOR] = "bytevector",
    [GCT_GUILE_BITVECTOR] = "bitvector",
    [GCT_GUILE_ARRAY] = "array",
    [GCT_GUILE_BIGNUM] = "bignum",
    [GCT_GUILE_FLONUM] = "flonum",
    [GCT_GUILE_COMPLEX] = "complex",
    [GCT_GUILE_FRACTION] = "fraction",
    [GCT_GUILE_HASH_TABLE] = "hash-table",
    [GCT_GUILE_WEAK_TABLE] = "weak-table",
    [GCT_GUILE_WEAK_SET] = "weak-set",
    [GCT_GUILE_WEAK_VECTOR] = "weak-vector",
    [GCT_GUILE_CLOSURE] = "[library] (closure)",
    [GCT_GUILE_PRIMITIVE] = "primitive",
    [GCT_GUILE_CONTINUATION] = "continuation",
    [GCT_GUILE_VM_CONTINUATION] = "vm-continuation",
    [GCT_GUILE_FRAME] = "frame",
    [GCT_GUILE_FLUID] = "fluid",
    [GCT_GUILE_DYNAMIC_STATE] = "dynamic-state",
    [GCT_GUILE_ATOMIC_BOX] = "atomic-box",
    [GCT_GUILE_POINTER] = "pointer",
    [GCT_GUILE_SYNTAX] = "syntax",
    [GCT_GUILE_VALUES] = "values",
    [GCT_GUILE_PORT] = "port",
    [GCT_GUILE_SMOB] = "smob",
};

static const char *const part_names[GCT_GUILE_SMOB_DATA] = {
    /* The reader knows by this beginning that the objects are none of the program's. */
    [GCT_GUILE_FREE_ENTRY] = "[libgc's tables and free lists] (Guile)",
    [GCT_GUILE_THREAD_DATA] = "thread data",
    [GCT_GUILE_HASH_TABLE_DATA] = "hash-table data",
    [GCT_GUILE_WEAK_TABLE_DATA] = "weak-table data",
    [GCT_GUILE_WEAK_TABLE_BUCKETS] = "weak-table buckets",
    [GCT_GUILE_WEAK_KEY_ENTRY] = "weak-key entry",
    [GCT_GUILE_WEAK_VALUE_ENTRY] = "weak-value entry",
    [GCT_GUILE_DOUBLY_WEAK_ENTRY] = "doubly weak entry",
    [GCT_GUILE_WEAK_SET_DATA] = "weak-set data",
    [GCT_GUILE_CONTINUATION_DATA] = "continuation data",
    [GCT_GUILE_CONTINUATION_STACK] = "continuation stack",
    [GCT_GUILE_BYTEVECTOR_DATA] = "bytevector data",
    [GCT_GUILE_BITVECTOR_DATA] = "bitvector data",
    [GCT_GUILE_PORT_DATA] = "port data",
};

/* These cache the numbers of types. Guile never unloads code, nor forgets a type of smob. */
static uint32_t shape_types[GCT_GUILE_SHAPES];
static uint32_t part_types[GCT_GUILE_SMOB_DATA + GCT_GUILE_SMOB_TYPES];
static uint32_t smob_types[GCT_GUILE_SMOB_TYPES];
static struct gct_boehm_address_map closure_types;     /* by the address of the code */
static struct gct_boehm_address_map variants_of_sites; /* see name_sample */

static uint32_t type_of_shape(enum gct_guile_shape shape)
{
    return gct_language_library_type(&shape_types[shape], shape_names[shape]);
}

static uint32_t named_after_smob(uint32_t *cached, unsigned number, const char *ending)
{
    if (*cached != 0)
        return *cached;
    char name[GCT_LANGUAGE_NAME_BYTES];
    if (!gct_guile_smob_name(number, name, sizeof name))
        strcpy(name, "smob");
    gct_language_append(name, sizeof name, ending);
    return gct_language_library_type(cached, name);
}

static uint32_t type_of_part(enum gct_guile_part part)
{
    if (part >= GCT_GUILE_SMOB_DATA)
        return named_after_smob(&part_types[part], part - GCT_GUILE_SMOB_DATA, " data");
    return gct_language_library_type(&part_types[part], part_names[part]);
}

static __attribute__((noinline)) uint32_t describe_closure(uintptr_t code)
{
    struct gct_guile_image *image = gct_guile_image_at(code);
    if (!gct_guile_has_code_at(image, code))
        return 0;
    if (image->is_evaluator)
        return gct_language_type("[uncompiled code] (closure)", 0, GCT_ROLE_LIBRARY, NULL);
    if (!(gct_guile_code_flags(image, code) & GCT_GUILE_IS_PROGRAM))
        return type_of_shape(GCT_GUILE_CLOSURE);
    struct gct_language_frame frame = {0};
    gct_guile_describe_code(image, code, &frame);
    char name[GCT_LANGUAGE_FRAME_NAME_BYTES + sizeof " (closure)"] = "";
    gct_language_append_frame(name, GCT_LANGUAGE_FRAME_NAME_BYTES, &frame);
    gct_language_append(name, sizeof name, " (closure)");
    return gct_language_type(name, 0, GCT_ROLE_PROGRAM, NULL);
}

static uint32_t type_of_closure(uintptr_t code)
{
    uint32_t type = (uint32_t)gct_boehm_map_get(&closure_types, code);
    if (type == 0 && (type = describe_closure(code)) != 0)
        gct_boehm_map_add(&closure_types, code, type);
    return type;
}

static uint32_t type_of_value(struct gct_guile_cell cell, enum gct_guile_shape shape)
{
    switch (shape) {
    case GCT_GUILE_STRUCT:
        return gct_guile_struct_type(cell);
    case GCT_GUILE_CLOSURE:
        return type_of_closure(cell.words[1]);
    case GCT_GUILE_SMOB: {
        unsigned number = gct_guile_smob_number(cell.words);
        return named_after_smob(&smob_types[number], number, "");
    }
    default:
        return type_of_shape(shape);
    }
}

/* Returns the type of what a pair or a vector holds, looking through `depth` levels of them. A
 * record or an instance is preferred, since the value in a table says more than its key. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static uint32_t type_of_elements(struct gct_guile_cell cell, enum gct_guile_shape shape,
                                 unsigned depth, bool *is_struct)
{
    if (shape != GCT_GUILE_PAIR && shape != GCT_GUILE_VECTOR) {
        *is_struct = shape == GCT_GUILE_STRUCT;
        return type_of_value(cell, shape);
    }
    bool is_pair = shape == GCT_GUILE_PAIR;
    size_t last = is_pair ? 1 : gct_guile_vector_length(cell.words);
    uint32_t found = 0;
    for (size_t i = !is_pair; depth > 0 && i <= last && i <= MAX_ELEMENTS && !*is_struct; i++) {
        struct gct_guile_cell element = gct_guile_cell_at(cell.words[i]);
        enum gct_guile_shape inner = gct_guile_apparent_shape(element);
        /* The rest of a list would only repeat its first element. */
        if (inner == GCT_GUILE_VECTOR || (is_pair && i == 1 && inner == GCT_GUILE_PAIR))
            continue;
        uint32_t type = type_of_elements(element, inner, depth - is_pair, is_struct);
        found = found == 0 || *is_struct ? type : found;
    }
    return found;
}

/* Pairs and vectors hold everything, so the references between types would join all leaks into one.
 * Among the samples they therefore have one variant for each type of element. */
static uint32_t type_of_sample(struct gct_guile_cell cell, enum gct_guile_shape shape)
{
    bool is_struct = false;
    uint32_t elements = shape == GCT_GUILE_PAIR || shape == GCT_GUILE_VECTOR
                            ? type_of_elements(cell, shape, 2, &is_struct)
                            : 0;
    return elements != 0 ? gct_language_type(shape_names[shape], elements, GCT_ROLE_LIBRARY, NULL)
                         : type_of_value(cell, shape);
}

static uint32_t type_of_neighbour(struct gct_guile_cell cell)
{
    return type_of_sample(cell, gct_guile_apparent_shape(cell));
}

/* Most samples are dead, and reading their elements would take a cache miss for each. So all the
 * pairs or vectors from a site get the variant of its first survivor, and are judged together. */
static uint32_t name_sample(const struct gct_language_object *object, struct gct_guile_cell cell,
                            enum gct_guile_shape shape)
{
    bool has_variants = shape == GCT_GUILE_PAIR || shape == GCT_GUILE_VECTOR;
    uintptr_t key = (uintptr_t)object->site_type << 1 | (shape == GCT_GUILE_PAIR);
    uint32_t of_site = has_variants ? (uint32_t)gct_boehm_map_get(&variants_of_sites, key) : 0;
    if (!LIBGC(is_marked)(cell.words))
        return of_site != 0 ? of_site : type_of_value(cell, shape);
    uint32_t type = of_site != 0 ? of_site : type_of_sample(cell, shape);
    if (type == 0)
        return 0;
    if (has_variants && of_site == 0)
        gct_boehm_map_add(&variants_of_sites, key, type);
    gct_guile_log_references(cell, type, type_of_neighbour);
    return type;
}

uint32_t gct_guile_name_object(const struct gct_language_object *object)
{
    if (!gct_guile_is_confirmed())
        return 0;
    struct gct_guile_cell cell = gct_guile_cell(object->address, object->size, object->kind);
    /* Only Scheme code allocates from free lists, so such an object is never a C structure. */
    enum gct_guile_shape shape =
        object->is_batched ? gct_guile_apparent_shape(cell) : gct_guile_shape_of(cell);
    /* A sample must get the same type whether or not its collection takes a snapshot. */
    if (!object->is_sample) {
        bool is_certain = object->is_batched && shape != GCT_GUILE_NO_SHAPE;
        enum gct_guile_part part = is_certain ? GCT_GUILE_NO_PART : gct_guile_part_at(cell.words);
        return part != GCT_GUILE_NO_PART ? type_of_part(part) : type_of_value(cell, shape);
    }
    return name_sample(object, cell, shape);
}

/* libgc scans the entries of weak tables by a bitmap, and threads by a mark procedure. */
static enum gct_language_reference judge_word_of_part(enum gct_guile_part part, size_t word)
{
    if (part == GCT_GUILE_THREAD_DATA)
        return GCT_LANGUAGE_CERTAIN;
    if (part < GCT_GUILE_WEAK_KEY_ENTRY || part > GCT_GUILE_DOUBLY_WEAK_ENTRY)
        return GCT_LANGUAGE_AS_SCANNED;
    bool is_strong = word == GCT_GUILE_ENTRY_NEXT ||
                     (word == GCT_GUILE_ENTRY_VALUE && part == GCT_GUILE_WEAK_KEY_ENTRY) ||
                     (word == GCT_GUILE_ENTRY_KEY && part == GCT_GUILE_WEAK_VALUE_ENTRY);
    return is_strong ? GCT_LANGUAGE_CERTAIN : GCT_LANGUAGE_NO_REFERENCE;
}

enum gct_language_reference gct_guile_judge_reference(const struct gct_language_object *object,
                                                      uint32_t type, size_t offset)
{
    const uintptr_t *words = object->address;
    size_t word = offset / sizeof *words;
    if (object->kind != GC_I_NORMAL)
        return judge_word_of_part(gct_guile_part_at(words), word);
    bool is_closure = type != 0 && gct_guile_has_procedure_tag(words);
    return gct_guile_is_replaced_by_root(&words[word], is_closure) ? GCT_LANGUAGE_NO_REFERENCE
                                                                   : GCT_LANGUAGE_AS_SCANNED;
}

void gct_guile_start_objects(const struct gct_config *config)
{
    gct_guile_limit_references(config->limit);
    gct_guile_start_shapes();
    gct_guile_start_modules();
}

void gct_guile_begin_naming(void)
{
    if (gct_guile_is_confirmed())
        gct_guile_find_modules();
}

void gct_guile_visit_roots(gct_language_root_visitor *visit)
{
    if (!gct_guile_is_confirmed())
        return;
    gct_guile_visit_variables(visit);
    gct_guile_find_parts();
    gct_guile_visit_thread_roots(visit);
}

void gct_guile_end_naming(void)
{
    gct_guile_forget_vtables();
    gct_guile_forget_parts();
    gct_guile_forget_thread_roots();
    gct_guile_forget_variables();
}
