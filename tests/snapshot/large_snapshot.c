/* Records one snapshot that is too large for a script: large-snapshot SHAPE COUNT. Object 0 is held
 * by a root, and every object takes 32 bytes.
 *
 *     list     COUNT Nodes, linked both ways
 *     broom    a list of half of them, whose last Node shares the rest with an array in a root
 *     jumble   a binary tree of 1000 types in random places, so that few paths look alike */
#include <gctrail/record.h>

#include <stdlib.h>
#include <string.h>

enum { OBJECT_BYTES = 32, NEXT = 16, PREVIOUS = 24, JUMBLED_TYPES = 1000 };
enum type { NODE = 1, LEAF, ARRAY };

static uint64_t objects;
static uint64_t references;
static uint64_t roots;

static const void *address_of(uint64_t object)
{
    return (const void *)(uintptr_t)(0x100000 + object * OBJECT_BYTES);
}

static const void *vtable_of(uint64_t type)
{
    return (const void *)(uintptr_t)(type * 8);
}

static void add_object(uint64_t type)
{
    gct_emit_snapshot_object(address_of(objects++), vtable_of(type), OBJECT_BYTES);
}

/* Adds a reference from the object that was added last. */
static void add_reference(uint64_t offset, uint64_t target)
{
    gct_emit_snapshot_reference(address_of(objects - 1), offset, address_of(target));
    references++;
}

static void add_root(uint64_t object)
{
    gct_emit_snapshot_root(NULL, address_of(object));
    roots++;
}

static void add_list(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        add_object(NODE);
        if (i + 1 < count)
            add_reference(NEXT, i + 1);
        if (i > 0)
            add_reference(PREVIOUS, i - 1);
    }
}

static void add_broom(uint64_t count)
{
    uint64_t array = count / 2;
    add_list(array);
    for (uint64_t leaf = array + 1; leaf < count; leaf++)
        add_reference(NEXT, leaf);
    add_root(array);
    add_object(ARRAY);
    for (uint64_t leaf = array + 1; leaf < count; leaf++)
        add_reference(NEXT, leaf);
    while (objects < count)
        add_object(LEAF);
}

static void add_jumble(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        add_object(ARRAY + 1 + (uint64_t)random() % JUMBLED_TYPES);
        if (2 * i + 1 < count)
            add_reference(NEXT, 2 * i + 1);
        if (2 * i + 2 < count)
            add_reference(PREVIOUS, 2 * i + 2);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3 || !gct_start_from_env(NULL))
        return EXIT_FAILURE;
    uint64_t count = strtoull(argv[2], NULL, 10);
    gct_emit_type_name(vtable_of(NODE), "Node");
    gct_emit_field_name(vtable_of(NODE), NEXT, "next");
    gct_emit_type_name(vtable_of(LEAF), "Leaf");
    gct_emit_type_name(vtable_of(ARRAY), "Leaf[]");
    gct_emit_snapshot_begin();
    add_root(0);
    if (strcmp(argv[1], "list") == 0)
        add_list(count);
    else if (strcmp(argv[1], "broom") == 0)
        add_broom(count);
    else
        add_jumble(count);
    gct_emit_snapshot_totals(objects, references, roots);
    gct_emit_snapshot_end();
    return EXIT_SUCCESS;
}
