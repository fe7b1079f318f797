/* A semispace collector with only the code and the calls from the first section of
 * docs/checking.md. With SKIPPED, it does not trace an object's last field. The program prints the
 * first address of the object in such a field. */
#include <gctrail/collector.h>
#include <stdio.h>

#ifndef SKIPPED
#define SKIPPED 0
#endif

struct object {
    struct object *forwarded;
    size_t length;
    struct object *fields[2];
};

struct root {
    struct root *next;
    struct object *value;
};

struct heap {
    struct root *roots;
    struct object spaces[2][8];
    size_t current;
    size_t used;
};

static void walk_roots(gct_walk *walk, void *heap)
{
    for (struct root *root = ((struct heap *)heap)->roots; root; root = root->next)
        gct_walk_reference(walk, &root->value, root->value);
}

static void walk_fields(gct_walk *walk, void *address, void *heap)
{
    (void)heap;
    struct object *object = address;
    for (size_t i = 0; i < object->length; i++)
        gct_walk_reference(walk, &object->fields[i], object->fields[i]);
}

static struct object *allocate(struct heap *heap)
{
    const int type = 1;
    const size_t size = sizeof(struct object);
    struct object *object = &heap->spaces[heap->current][heap->used++];
    *object = (struct object){.length = 2};
    gct_emit_alloc(object, type, size);
    return object;
}

static struct object *forward(struct heap *heap, struct object *from)
{
    if (from && !from->forwarded) {
        struct object *to = &heap->spaces[heap->current][heap->used++];
        *to = *from;
        gct_emit_copy(from, to, NULL, 0);
        from->forwarded = to;
    }
    return from ? from->forwarded : NULL;
}

static void collect(struct heap *heap)
{
    struct object *from_space = heap->spaces[heap->current];
    size_t from_used = heap->used;
    heap->current ^= 1;
    heap->used = 0;
    heap->roots->value = forward(heap, heap->roots->value);
    for (size_t scanned = 0; scanned < heap->used; scanned++) {
        struct object *object = &heap->spaces[heap->current][scanned];
        for (size_t i = 0; i < object->length - SKIPPED; i++)
            object->fields[i] = forward(heap, object->fields[i]);
    }
    for (struct object *object = from_space; object < from_space + from_used; object++)
        gct_emit_free(object);
    gct_walk_heap(walk_roots, walk_fields, heap);
}

int main(void)
{
    static struct root root;
    static struct heap heap = {.roots = &root};
    gct_start_from_env(NULL);
    gct_declare_design(
        &(struct gct_design){.moves = GCT_MOVES_SOME, .promises = "alloc copy free"});
    root.value = allocate(&heap);
    allocate(&heap);
    root.value->fields[0] = allocate(&heap);
    root.value->fields[1] = allocate(&heap);
    printf("%p\n", (void *)root.value->fields[1]);
    collect(&heap);
    return 0;
}
