/* A service that allocates in its own code, in a library and on a named thread, and then runs until
 * its input ends. With -DLIBRARY this is the library. OWN and SHARED name the two functions. */
#define GC_THREADS
#include <gc.h>
#include <stdio.h>
#include <unistd.h>

void *SHARED(void);

#ifdef LIBRARY

void *SHARED(void)
{
    char *block = GC_MALLOC(4096);
    *block = 1;
    return block;
}

#else

static __attribute__((noinline)) void *OWN(void)
{
    char *block = GC_MALLOC(4096);
    *block = 1;
    return block;
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "packer");
    for (int i = 0; i < 5000; i++) {
        OWN();
        SHARED();
    }
    for (;;)
        pause();
    return unused;
}

int main(void)
{
    GC_INIT();
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    while (getchar() != EOF)
        continue;
    return 0;
}

#endif
