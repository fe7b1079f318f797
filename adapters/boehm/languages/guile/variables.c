/* Names the variables of modules, and finds the words that stand for them; see variables.h. */
#include "variables.h"

#include "../../address_map.h"
#include "../names.h"
#include "modules.h"
#include "shapes.h"

#include <string.h>

/* These bound the search of one procedure's closure. */
#define MAX_CLOSURE_DEPTH 3U
#define MAX_CLOSURE_WORDS 1024U

static struct gct_boehm_address_map replaced_words;
static struct gct_boehm_address_map root_values;
static struct gct_boehm_address_map declared_values; /* those of declarative modules */

/* Every reference of a snapshot is looked up, so these bits rule out most targets at once. */
#define FILTER_BITS (1U << 16)
static uint8_t value_filter[FILTER_BITS / 8];

static size_t filter_bit(uintptr_t value)
{
    return value / (2 * sizeof value) % FILTER_BITS;
}

/* Returns false if the address was there already, or if there is no memory. */
static bool add_once(struct gct_boehm_address_map *set, uintptr_t address)
{
    return !gct_boehm_map_get(set, address) && gct_boehm_map_add(set, address, true);
}

/* A script's variables are in (guile-user), which its author need never have heard of. */
static bool name_variable(const struct gct_guile_binding *binding, char *name, size_t capacity)
{
    if (!gct_guile_symbol_text(binding->name, name, capacity))
        return false;
    if (!binding->module)
        return gct_language_append(name, capacity, " in an anonymous module");
    return strcmp(binding->module, "guile-user") == 0 ||
           (gct_language_append(name, capacity, " in (") &&
            gct_language_append(name, capacity, binding->module) &&
            gct_language_append(name, capacity, ")"));
}

/* Guile has thousands of macros and plain procedures, which hold no data. Their names would only
 * make the trace larger. */
static bool is_mere_code(struct gct_guile_cell value)
{
    enum gct_guile_shape shape = gct_guile_apparent_shape(value);
    bool is_macro = shape == GCT_GUILE_SMOB && value.size > 4 * sizeof *value.words;
    return is_macro || shape == GCT_GUILE_PRIMITIVE ||
           (shape == GCT_GUILE_CLOSURE && gct_guile_free_variable_count(value.words) == 0);
}

struct visit {
    gct_language_root_visitor *visitor;
    enum gct_guile_module_set set;
};

static void add_root(const struct gct_guile_binding *binding, void *data)
{
    const struct visit *visit = data;
    uintptr_t value = binding->variable[1];
    struct gct_guile_cell cell = gct_guile_cell_at(value);
    if (!cell.words || (visit->set == GCT_GUILE_STANDARD_MODULES && is_mere_code(cell)))
        return;
    struct gct_language_root root = {.kind = "variable"};
    if (!name_variable(binding, root.name, sizeof root.name) ||
        !add_once(&replaced_words, (uintptr_t)&binding->variable[1]))
        return;
    add_once(&root_values, value);
    value_filter[filter_bit(value) / 8] |= (uint8_t)(1U << filter_bit(value) % 8);
    if (binding->is_declarative)
        add_once(&declared_values, value);
    visit->visitor(&root, value);
}

/* A procedure that is only ever called directly has no closure of its own. The compiler puts its
 * free variables into a pair or a vector, which its callers capture. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static void find_copies(uintptr_t value, unsigned depth, unsigned *budget)
{
    struct gct_guile_cell cell = gct_guile_cell_at(value);
    enum gct_guile_shape shape = gct_guile_apparent_shape(cell);
    size_t first = 0;
    size_t count = 2;
    if (shape == GCT_GUILE_CLOSURE) {
        first = 2;
        count = gct_guile_free_variable_count(cell.words);
    } else if (depth > 0 && shape == GCT_GUILE_VECTOR) {
        first = 1;
        count = gct_guile_vector_length(cell.words);
    } else if (depth == 0 || shape != GCT_GUILE_PAIR) {
        return;
    }
    if (count > *budget)
        return;
    *budget -= (unsigned)count;
    for (const uintptr_t *word = cell.words + first; count > 0; word++, count--) {
        if (gct_boehm_map_get(&root_values, *word))
            add_once(&replaced_words, (uintptr_t)word);
        else if (depth < MAX_CLOSURE_DEPTH)
            find_copies(*word, depth + 1, budget);
    }
}

/* A script that was compiled on its own is declarative, although the module that runs it is not. So
 * this looks at the top-level procedures of every module. */
static void find_copies_in_procedure(const struct gct_guile_binding *binding, void *data)
{
    (void)data;
    unsigned budget = MAX_CLOSURE_WORDS;
    find_copies(binding->variable[1], 0, &budget);
}

void gct_guile_visit_variables(gct_language_root_visitor *visit)
{
    static const enum gct_guile_module_set sets[] = {GCT_GUILE_PROGRAM_MODULES,
                                                     GCT_GUILE_STANDARD_MODULES};
    for (size_t i = 0; i < 2; i++)
        gct_guile_visit_bindings(sets[i], add_root, &(struct visit){visit, sets[i]});
    for (size_t i = 0; i < 2; i++)
        gct_guile_visit_bindings(sets[i], find_copies_in_procedure, NULL);
}

bool gct_guile_is_replaced_by_root(const uintptr_t *word, bool is_in_closure)
{
    if (!(value_filter[filter_bit(*word) / 8] >> filter_bit(*word) % 8 & 1))
        return false;
    return gct_boehm_map_get(&replaced_words, (uintptr_t)word) ||
           (is_in_closure && gct_boehm_map_get(&declared_values, *word));
}

void gct_guile_forget_variables(void)
{
    if (root_values.count > 0)
        memset(value_filter, 0, sizeof value_filter);
    gct_boehm_map_clear(&replaced_words);
    gct_boehm_map_clear(&root_values);
    gct_boehm_map_clear(&declared_values);
}
