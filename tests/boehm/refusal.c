/* Collects once, and then makes every mapping with MAP_NORESERVE fail, as if memory had run out.
 * libgc makes no such mapping, so only the adapter is affected. The program goes on to allocate and
 * collect. */
#include <gc/gc.h>

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGE_BYTES 262144

static void *volatile kept[16];
static volatile int refuses;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
__attribute__((visibility("default"))) void *mmap(void *address, size_t size, int access, int flags,
                                                  int file, off_t offset)
{
    if (refuses && flags & MAP_NORESERVE && size > LARGE_BYTES) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    return (void *)syscall(SYS_mmap, address, size, access, flags, file, offset);
}

int main(void)
{
    GC_INIT();
    kept[0] = GC_MALLOC(16);
    GC_gcollect();
    refuses = 1;
    GC_disable();
    for (int i = 1; i < 16; i++)
        kept[i] = GC_MALLOC(LARGE_BYTES);
    GC_enable();
    refuses = 0;
    GC_gcollect();
    puts("done");
}
