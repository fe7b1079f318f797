/* Gives pseudo slots to a language's roots; see named_roots.h.
 *
 * Each kind of root is a source with one range, whose first slot is for roots without a name. A
 * root that is named after an address needs a key, so it has a range of its own after that. */
#include "named_roots.h"

#include "../address_map.h"
#include "current.h"
#include "number_table.h"

#include <string.h>

#define MAX_KINDS 16U
#define FIRST_SOURCE 64U /* above every `enum gct_boehm_source` */
#define MAX_NAMES (1U << 18)
#define FIRST_SLOT (1ULL << 62) /* no memory has such an address */

/* A size limit never removes names, and one takes about 25 bytes of the file. */
#define LIMIT_BYTES_PER_NAME 256U

static const char *kinds[MAX_KINDS];
static struct gct_boehm_address_map numbers; /* keyed by a hash of the root */

static uint64_t first_slot_of(size_t kind)
{
    return FIRST_SLOT + (uint64_t)kind * 2 * MAX_NAMES;
}

static void emit_range(uint64_t start, uint64_t size, size_t kind, uintptr_t key)
{
    gct_emit(GCT_EV_root_register,
             (const gct_value[]){gct_u64(start), gct_u64(size), gct_u64(FIRST_SOURCE + kind),
                                 gct_u64(key), gct_text("")},
             5);
}

/* Returns MAX_KINDS if there are too many. */
static size_t number_of_kind(const char *name)
{
    size_t kind = 0;
    while (kind < MAX_KINDS && kinds[kind] && strcmp(kinds[kind], name) != 0)
        kind++;
    if (kind < MAX_KINDS && !kinds[kind]) {
        kinds[kind] = name;
        gct_emit_root_source(FIRST_SOURCE + kind, name, false, false, false);
        emit_range(first_slot_of(kind), MAX_NAMES, kind, 0);
    }
    return kind;
}

static bool has_room_for_name(void)
{
    const struct gct_config *config = gct_config_in_force();
    return config && numbers.count + 1 < MAX_NAMES &&
           (config->limit == 0 || numbers.count < config->limit / LIMIT_BYTES_PER_NAME);
}

uint64_t gct_language_slot_of_root(const struct gct_language_root *root)
{
    size_t kind = number_of_kind(root->kind);
    if (kind == MAX_KINDS)
        return 0;
    uint64_t unnamed = first_slot_of(kind);
    if (!*root->name && root->address == 0)
        return unnamed;
    uint64_t base = root->address != 0 ? unnamed + MAX_NAMES : unnamed;
    uintptr_t key = (uintptr_t)gct_key_of_text(root->name, root->address * MAX_KINDS + kind);
    size_t number = gct_boehm_map_get(&numbers, key);
    if (number != 0)
        return base + number;
    if (!has_room_for_name() || !gct_boehm_map_add(&numbers, key, numbers.count + 1))
        return unnamed;
    uint64_t slot = base + numbers.count;
    if (root->address != 0) {
        gct_note_module((const void *)root->address);
        emit_range(slot, 1, kind, root->address);
    } else {
        gct_emit(GCT_EV_root_name, (const gct_value[]){gct_u64(slot), gct_text(root->name)}, 2);
    }
    return slot;
}

uint64_t gct_language_slot_of_range(uintptr_t start, uintptr_t end)
{
    if (!gct_current_language->name_range)
        return 0;
    int saved = errno;
    struct gct_language_root root = {0};
    bool is_known = gct_current_language->name_range(start, end, &root);
    errno = saved;
    return is_known ? gct_language_slot_of_root(&root) : 0;
}

void gct_language_visit_roots(gct_language_root_visitor *visit)
{
    if (gct_current_language->visit_roots)
        gct_current_language->visit_roots(visit);
}

bool gct_language_replaces_marked_root(uintptr_t value)
{
    const struct gct_language *language = gct_current_language;
    return language->replaces_marked_root && language->replaces_marked_root(value);
}
