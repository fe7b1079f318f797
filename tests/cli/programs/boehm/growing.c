/* Allocates as many MiB as its argument says, and keeps all of it until `main` returns. */
#include <gc.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    GC_INIT();
    void **volatile list = NULL;
    for (long mebibytes = argc > 1 ? strtol(argv[1], NULL, 10) : 0; mebibytes > 0; mebibytes--) {
        for (int i = 0; i < 64; i++) {
            void **block = GC_MALLOC(16384);
            *block = list;
            list = block;
        }
        /* The recorder's thread gets time to ask for a collection. */
        usleep(10000);
    }
    list = NULL;
    puts("done");
    return 0;
}
