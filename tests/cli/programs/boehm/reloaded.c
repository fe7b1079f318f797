/* A plugin for loader.c. Its builds differ in the name of MAKE and in the size of that function's
 * frame, FRAME_BYTES, while their calls lie at the same offsets. */
#include <gc/gc.h>

#ifndef FRAME_BYTES
#define FRAME_BYTES 200
#endif

static void *volatile kept;

static __attribute__((noinline)) void MAKE(void)
{
    volatile char room[FRAME_BYTES];
    room[0] = 1;
    kept = GC_MALLOC(FRAME_BYTES);
    room[1] = room[0];
}

void run(void)
{
    MAKE();
    kept = NULL;
}
