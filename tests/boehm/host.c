/* Opens each plugin in turn, prints what its `run` returns and where that is, and closes it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_LAZY | RTLD_LOCAL);
        int (*run)(int) = NULL;
        *(void **)&run = plugin ? dlsym(plugin, "run") : NULL;
        if (!run)
            return 1;
        printf("%d %p\n", run(10 * i), *(void **)&run);
        dlclose(plugin);
    }
    return 0;
}
