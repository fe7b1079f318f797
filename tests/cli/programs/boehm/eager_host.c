/* Opens two plugins, and only then runs them: the second, the first, and the second again. */
#include <dlfcn.h>
#include <stdio.h>

static void run(void *plugin, int count)
{
    printf("%d\n", ((int (*)(int))dlsym(plugin, "run"))(count));
}

int main(int argc, char **argv)
{
    (void)argc;
    void *first = dlopen(argv[1], RTLD_LAZY);
    void *second = dlopen(argv[2], RTLD_LAZY);
    run(second, 3);
    run(first, 10);
    run(second, 3);
    return 0;
}
