/* Gives places to the expressions of a syntax tree; see syntax.h. Every address is checked before
 * it is read, and every expression must have one of the known vtables. After a failure all reads
 * give 0, so the functions here need not test each of them. */
#include "syntax.h"

#include "../../libgc.h"
#include "../reading.h"
#include "library.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_SUBEXPRESSIONS 3
#define MAX_ARITY 8U
#define MAX_DESCENT 8

#define AS_SHAPE(name, length, pos, first, second, third) {pos, {first, second, third}},
static const struct shape {
    uint8_t pos;
    uint8_t subexpressions[MAX_SUBEXPRESSIONS];
} shapes[] = {GCT_NIX_CLASSES(AS_SHAPE)};

/* What the `address` of a task is. */
enum task_kind {
    TASK_EXPRESSION,
    /* The expression after the `=` of a binding. `outer` is the place of that binding. */
    TASK_BOUND_VALUE,
    /* A node of the tree that holds the bindings of a set or of a `let`. */
    TASK_BINDING,
    /* Such a node in a set that is itself bound to a name. In `a = { b = 1; }`, the binding of `b`
     * is a member of `a`, and gets the name `a.b`. */
    TASK_MEMBER
};

struct task {
    enum task_kind kind;
    uintptr_t address;
    const struct gct_nix_place *outer;
};

struct walk {
    enum gct_nix_outcome outcome;
    struct gct_readable_range heap;
    struct gct_readable_range elsewhere;
    struct task *tasks;
    size_t count;
    size_t capacity;
};

struct vector {
    uintptr_t start;
    uintptr_t end;
};

/* Nearly all of a tree lies between this address and the present end of malloc's heap, where it can
 * be read without asking the kernel. */
static uintptr_t first_break;

void gct_nix_prepare_syntax(void)
{
    first_break = ((uintptr_t)sbrk(0) + GCT_WORD_BYTES - 1) / GCT_WORD_BYTES * GCT_WORD_BYTES;
}

static void fail(struct walk *walk, enum gct_nix_outcome outcome)
{
    if (walk->outcome == GCT_NIX_DONE)
        walk->outcome = outcome;
}

static struct gct_readable_range *range_for(struct walk *walk, uintptr_t address, size_t size)
{
    uintptr_t offset = address - walk->heap.start;
    return offset < walk->heap.size && size <= walk->heap.size - offset ? &walk->heap
                                                                        : &walk->elsewhere;
}

static inline uintptr_t word_at(struct walk *walk, uintptr_t address)
{
    uintptr_t word = 0;
    if (walk->outcome == GCT_NIX_DONE &&
        !gct_language_read_word(range_for(walk, address, GCT_WORD_BYTES), address, &word))
        fail(walk, GCT_NIX_UNEXPECTED_LAYOUT);
    return word;
}

static uint32_t line_at(struct walk *walk, uintptr_t pos)
{
    return (uint32_t)word_at(walk, pos + GCT_NIX_POS_LINE);
}

static struct vector vector_at(struct walk *walk, uintptr_t address, size_t item_bytes)
{
    struct vector vector = {word_at(walk, address), word_at(walk, address + GCT_WORD_BYTES)};
    if (vector.end < vector.start || (vector.end - vector.start) % item_bytes != 0)
        fail(walk, GCT_NIX_UNEXPECTED_LAYOUT);
    return walk->outcome == GCT_NIX_DONE ? vector : (struct vector){0, 0};
}

/* After a failure this returns the class of a constant, in which there is nothing to visit. */
static enum gct_nix_class class_of(struct walk *walk, uintptr_t expression)
{
    uintptr_t functions = word_at(walk, expression);
    for (enum gct_nix_class class = 0; class < GCT_NIX_CLASS_COUNT; class ++)
        if (functions == (uintptr_t)&gct_nix_library.vtables[class]->functions)
            return class;
    fail(walk, GCT_NIX_UNEXPECTED_LAYOUT);
    return GCT_NIX_FIRST_CONSTANT;
}

/* Returns a lasting copy, or NULL. */
static const void *keep(struct walk *walk, const void *item, size_t size)
{
    void *copy = gct_nix_take_memory(size);
    if (!copy)
        fail(walk, GCT_NIX_NO_MEMORY);
    return copy ? memcpy(copy, item, size) : NULL;
}

static const char *keep_symbol(struct walk *walk, uintptr_t symbol)
{
    char name[GCT_LANGUAGE_NAME_BYTES];
    uintptr_t text = word_at(walk, symbol);
    size_t length = word_at(walk, symbol + GCT_WORD_BYTES);
    if (length >= sizeof name)
        length = sizeof name - 1;
    if (!gct_language_read(range_for(walk, text, length), text, name, length))
        fail(walk, GCT_NIX_UNEXPECTED_LAYOUT);
    name[length] = '\0';
    return keep(walk, name, length + 1);
}

/* Returns the place of `line` in the scope of `outer`. An unknown line is taken to be the same. */
static const struct gct_nix_place *place_at(struct walk *walk, const struct gct_nix_place *outer,
                                            uint32_t line, uint32_t arity)
{
    const struct gct_nix_place place = {outer->scope, line ? line : outer->line, arity};
    if (place.line == outer->line && (arity == 0 || arity == outer->arity))
        return outer;
    const struct gct_nix_place *kept = keep(walk, &place, sizeof place);
    return kept ? kept : outer;
}

/* Does nothing if `address` is 0, as it is for an optional part that was left out. */
static void add_task(struct walk *walk, enum task_kind kind, uintptr_t address,
                     const struct gct_nix_place *outer)
{
    if (address == 0 || walk->outcome != GCT_NIX_DONE)
        return;
    if (walk->count == walk->capacity) {
        size_t capacity = 2 * walk->capacity + 32;
        struct task *tasks = realloc(walk->tasks, capacity * sizeof *tasks);
        if (!tasks) {
            fail(walk, GCT_NIX_NO_MEMORY);
            return;
        }
        walk->tasks = tasks;
        walk->capacity = capacity;
    }
    walk->tasks[walk->count++] = (struct task){kind, address, outer};
}

/* Adds the expression that is at `offset` in each item of a vector. */
static void add_items(struct walk *walk, uintptr_t vector, size_t item_bytes, size_t offset,
                      const struct gct_nix_place *outer)
{
    struct vector items = vector_at(walk, vector, item_bytes);
    for (uintptr_t at = items.start; at < items.end && walk->outcome == GCT_NIX_DONE;
         at += item_bytes)
        add_task(walk, TASK_EXPRESSION, word_at(walk, at + offset), outer);
}

static void add_computed_steps(struct walk *walk, uintptr_t path, const struct gct_nix_place *outer)
{
    struct vector steps = vector_at(walk, path, GCT_NIX_STEP_BYTES);
    for (uintptr_t at = steps.start; at < steps.end && walk->outcome == GCT_NIX_DONE;
         at += GCT_NIX_STEP_BYTES)
        if (word_at(walk, at) == 0)
            add_task(walk, TASK_EXPRESSION, word_at(walk, at + GCT_NIX_STEP_EXPRESSION), outer);
}

static void add_bindings(struct walk *walk, enum task_kind kind, uintptr_t set,
                         const struct gct_nix_place *outer)
{
    add_task(walk, kind, word_at(walk, set + GCT_NIX_ATTRS_TREE), outer);
    struct vector dynamic = vector_at(walk, set + GCT_NIX_ATTRS_DYNAMIC, GCT_NIX_DYNAMIC_BYTES);
    for (uintptr_t at = dynamic.start; at < dynamic.end && walk->outcome == GCT_NIX_DONE;
         at += GCT_NIX_DYNAMIC_BYTES) {
        const struct gct_nix_place *place =
            place_at(walk, outer, line_at(walk, at + GCT_NIX_DYNAMIC_POS), 0);
        add_task(walk, TASK_EXPRESSION, word_at(walk, at), place);
        add_task(walk, TASK_EXPRESSION, word_at(walk, at + GCT_NIX_DYNAMIC_VALUE), place);
    }
}

static void visit_binding(struct walk *walk, struct task task)
{
    add_task(walk, task.kind, word_at(walk, task.address + GCT_NIX_BINDING_LEFT), task.outer);
    add_task(walk, task.kind, word_at(walk, task.address + GCT_NIX_BINDING_RIGHT), task.outer);
    uintptr_t value = word_at(walk, task.address + GCT_NIX_BINDING_VALUE);
    uint32_t line = line_at(walk, task.address + GCT_NIX_BINDING_POS);
    enum gct_nix_class class = class_of(walk, value);
    if (class >= GCT_NIX_FIRST_CONSTANT)
        return;
    const struct gct_nix_scope *outer = task.outer->scope;
    if (outer->is_function && class != GCT_NIX_Lambda) {
        add_task(walk, TASK_BOUND_VALUE, value, place_at(walk, task.outer, line, 0));
        return;
    }
    const struct gct_nix_scope scope = {
        .file = outer->file,
        .name = keep_symbol(walk, word_at(walk, task.address + GCT_NIX_BINDING_NAME)),
        .set = task.kind == TASK_MEMBER ? outer : NULL,
        .line = line,
        .is_function = class == GCT_NIX_Lambda,
    };
    const struct gct_nix_place place = {keep(walk, &scope, sizeof scope), line, 0};
    add_task(walk, TASK_BOUND_VALUE, value, keep(walk, &place, sizeof place));
}

static uint32_t own_line(struct walk *walk, uintptr_t expression, enum gct_nix_class class)
{
    return shapes[class].pos ? line_at(walk, expression + shapes[class].pos) : 0;
}

/* Returns the line of the first binding in a tree, or of one near it, since the tree is sorted by
 * the addresses of the names. It is 0 if there is none. */
static uint32_t line_of_bindings(struct walk *walk, uintptr_t set)
{
    uint32_t line = line_at(walk, set + shapes[GCT_NIX_Attrs].pos);
    uintptr_t binding = word_at(walk, set + GCT_NIX_ATTRS_TREE);
    return line == 0 && binding ? line_at(walk, binding + GCT_NIX_BINDING_POS) : line;
}

/* Nix keeps no position for a list, a `let` or some operators, so this goes by their first parts.
 * Returns 0 if those have none either. */
static uint32_t line_of_parts(struct walk *walk, uintptr_t expression, enum gct_nix_class class)
{
    for (int depth = 0; depth < MAX_DESCENT; depth++) {
        if (class == GCT_NIX_Let)
            return line_of_bindings(walk, word_at(walk, expression + GCT_NIX_LET_BINDINGS));
        if (class == GCT_NIX_List) {
            struct vector elements =
                vector_at(walk, expression + GCT_NIX_LIST_ELEMENTS, GCT_WORD_BYTES);
            expression = elements.start < elements.end ? word_at(walk, elements.start) : 0;
        } else {
            size_t offset = shapes[class].subexpressions[0];
            expression = offset ? word_at(walk, expression + offset) : 0;
        }
        if (expression == 0)
            return 0;
        class = class_of(walk, expression);
        uint32_t line = own_line(walk, expression, class);
        if (line != 0)
            return line;
    }
    return 0;
}

static uint32_t arity_of(struct walk *walk, uintptr_t expression)
{
    uint32_t arity = 0;
    for (; arity < MAX_ARITY && class_of(walk, expression) == GCT_NIX_Lambda; arity++)
        expression = word_at(walk, expression + GCT_NIX_LAMBDA_BODY);
    return arity;
}

/* Adds the parts that are not at one of the fixed offsets of `shapes`. */
static void add_other_parts(struct walk *walk, struct task task, enum gct_nix_class class,
                            const struct gct_nix_place *place)
{
    uintptr_t expression = task.address;
    bool has_name = task.kind == TASK_BOUND_VALUE && !place->scope->is_function;
    uintptr_t formals = 0;
    switch (class) {
    case GCT_NIX_Select:
        add_computed_steps(walk, expression + GCT_NIX_SELECT_PATH, place);
        break;
    case GCT_NIX_OpHasAttr:
        add_computed_steps(walk, expression + GCT_NIX_HAS_ATTR_PATH, place);
        break;
    case GCT_NIX_Attrs:
        add_bindings(walk, has_name ? TASK_MEMBER : TASK_BINDING, expression, place);
        break;
    case GCT_NIX_Let:
        add_bindings(walk, TASK_BINDING, word_at(walk, expression + GCT_NIX_LET_BINDINGS), place);
        break;
    case GCT_NIX_List:
        add_items(walk, expression + GCT_NIX_LIST_ELEMENTS, GCT_WORD_BYTES, 0, place);
        break;
    case GCT_NIX_Call:
        add_items(walk, expression + GCT_NIX_CALL_ARGUMENTS, GCT_WORD_BYTES, 0, place);
        break;
    case GCT_NIX_ConcatStrings:
        add_items(walk, word_at(walk, expression + GCT_NIX_CONCAT_PARTS), GCT_NIX_PART_BYTES,
                  GCT_NIX_PART_EXPRESSION, place);
        break;
    case GCT_NIX_Lambda:
        formals = word_at(walk, expression + GCT_NIX_LAMBDA_FORMALS);
        if (formals)
            add_items(walk, formals, GCT_NIX_FORMAL_BYTES, GCT_NIX_FORMAL_DEFAULT, place);
        break;
    default:
        break;
    }
}

static void visit_expression(struct walk *walk, struct task task)
{
    /* A constant never allocates or gets a thunk. */
    enum gct_nix_class class = class_of(walk, task.address);
    if (class >= GCT_NIX_FIRST_CONSTANT)
        return;
    uint32_t line = own_line(walk, task.address, class);
    if (line == 0 && (task.kind != TASK_BOUND_VALUE || class == GCT_NIX_Let))
        line = line_of_parts(walk, task.address, class);
    const struct gct_nix_place *place =
        place_at(walk, task.outer, line, arity_of(walk, task.address));
    bool is_new = false;
    if (!gct_nix_put_place(task.address, place, &is_new))
        fail(walk, GCT_NIX_NO_MEMORY);
    /* `inherit (set) a b` reaches `set` twice. */
    if (!is_new)
        return;
    const uint8_t *offsets = shapes[class].subexpressions;
    for (size_t i = 0; i < MAX_SUBEXPRESSIONS && offsets[i] != 0; i++)
        add_task(walk, TASK_EXPRESSION, word_at(walk, task.address + offsets[i]), place);
    add_other_parts(walk, task, class, place);
}

enum gct_nix_outcome gct_nix_place_tree(uintptr_t root, const struct gct_nix_file *file)
{
    struct walk walk = {.outcome = GCT_NIX_DONE};
    uintptr_t last_break = (uintptr_t)sbrk(0) / GCT_WORD_BYTES * GCT_WORD_BYTES;
    if (first_break != 0 && last_break > first_break)
        walk.heap = (struct gct_readable_range){first_break, last_break - first_break};
    const struct gct_nix_scope top_level = {.file = file, .line = 1};
    const struct gct_nix_place start = {keep(&walk, &top_level, sizeof top_level), 1, 0};
    add_task(&walk, TASK_EXPRESSION, root, keep(&walk, &start, sizeof start));
    while (walk.count > 0 && walk.outcome == GCT_NIX_DONE) {
        struct task task = walk.tasks[--walk.count];
        if (task.kind == TASK_BINDING || task.kind == TASK_MEMBER)
            visit_binding(&walk, task);
        else
            visit_expression(&walk, task);
    }
    free(walk.tasks);
    return walk.outcome;
}
