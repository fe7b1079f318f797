/* Allocates as many megabytes of small live objects as the first argument says, and prints the size
 * of its address space in bytes. Then it maps as many megabytes as the second argument says, one at
 * a time. */
#define GC_THREADS
#include <gc/gc.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MEGABYTE (1 << 20)
#define LINK_BYTES 1000
#define PATIENCE_MS 10000

static void *volatile kept;

static void add_link(void)
{
    void **link = GC_MALLOC(LINK_BYTES);
    if (!link)
        abort();
    *link = kept;
    kept = link;
}

/* Retries a failed mapping, because the recorder's thread needs time to notice that address space
 * is short and release its own. */
static void map_megabyte(void)
{
    for (int ms = 0;
         mmap(NULL, MEGABYTE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED; ms++) {
        if (ms == PATIENCE_MS)
            abort();
        usleep(1000);
        GC_FREE(GC_MALLOC(LINK_BYTES));
    }
}

int main(int argc, char **argv)
{
    GC_INIT();
    for (long i = strtol(argv[1], NULL, 10) * MEGABYTE / LINK_BYTES; i > 0; i--)
        add_link();
    GC_gcollect();
    char pages[32] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(pages, sizeof pages, file))
        abort();
    fclose(file);
    printf("%ld\n", strtol(pages, NULL, 10) * getpagesize());
    for (long i = argc > 2 ? strtol(argv[2], NULL, 10) : 0; i > 0; i--)
        map_megabyte();
    GC_gcollect();
}
