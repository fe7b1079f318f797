/* Keeps as many MiB alive on libgc as its argument says. It makes no garbage, so its peak size does
 * not depend on when libgc collects. */
#include <gc/gc.h>

#include <stdlib.h>

enum { OBJECT_BYTES = 1000 };

static void *volatile list;

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    GC_INIT();
    size_t objects = (strtoul(arguments[1], NULL, 10) << 20) / OBJECT_BYTES;
    for (size_t i = 0; i < objects; i++) {
        void **link = GC_MALLOC(OBJECT_BYTES);
        if (!link)
            return 1;
        *link = list;
        list = link;
    }
    GC_gcollect();
    return 0;
}
