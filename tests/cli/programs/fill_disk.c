/* A libgc program that fills its working folder's disk halfway through its work. Its argument is a
 * shell command to run just before that. */
#include <fcntl.h>
#include <gc/gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void allocate(void)
{
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < 20000; i++)
            GC_malloc(64);
        /* A page that has been written out needs new space when it is next changed. */
        syncfs(open(".", O_RDONLY));
    }
}

static void fill_disk(void)
{
    static const char block[4096] = {1};
    int fd = open("filler", O_WRONLY | O_CREAT | O_APPEND, 0600);
    /* Some space comes free again as the file system writes out what it had only reserved. */
    for (int attempt = 0; attempt < 3; attempt++) {
        while (write(fd, block, sizeof block) > 0)
            continue;
        syncfs(fd);
    }
}

int main(int argc, char **argv)
{
    GC_INIT();
    allocate();
    if (argc != 2 || system(argv[1]) != 0) /* NOLINT(cert-env33-c): the test gives the command */
        return 1;
    fill_disk();
    allocate();
    /* The recorder looks at the disk twice a second. */
    usleep(700000);
    puts("finished");
    return 0;
}
