/* A collector that is written in GNU C89, and that walks its heap. */
#include <gctrail/collector.h>

static void *cells[2];

static void walk_roots(gct_walk *walk, void *context)
{
    (void)context;
    gct_walk_reference(walk, NULL, &cells[0]);
}

static void walk_fields(gct_walk *walk, void *object, void *context)
{
    (void)context;
    gct_walk_reference(walk, object, *(void **)object);
}

int main(void)
{
    static struct gct_design design;
    if (!gct_start_from_env(NULL))
        return 1;
    design.promises = "alloc free";
    gct_declare_design(&design);
    cells[0] = &cells[1];
    gct_walk_heap(walk_roots, walk_fields, NULL);
    return 0;
}
