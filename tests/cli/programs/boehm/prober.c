/* Uses libgc only if the process has it, which it finds out by a weak symbol and by dlsym. */
#include <dlfcn.h>
#include <stdio.h>

__attribute__((weak)) void GC_init(void);

static __attribute__((noinline)) void *allocate(void *(*function)(size_t))
{
    void *volatile object = function(100);
    return object;
}

void probe(void)
{
    if (GC_init)
        GC_init();
    dlerror();
    void *(*function)(size_t) = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "GC_malloc");
    int has_error = dlerror() != NULL;
    printf("weak %d, dlsym %d, error %d\n", GC_init != NULL, function && allocate(function),
           has_error);
}

int main(void)
{
    probe();
    return 0;
}
