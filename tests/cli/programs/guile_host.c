/* Embeds Guile, which it loads only after it has used libgc itself. It allocates from C both on its
 * own and when Scheme calls it. Its argument is a compiled file that calls `host-pairs`. */
#include <dlfcn.h>
#include <gc.h>
#include <stdint.h>
#include <stdio.h>

#define FIND(library, name) (*(void **)&(name) = dlsym(library, #name))
#define EMPTY_LIST 0x304U
#define PAIRS 100000

static void (*scm_init_guile)(void);
static uintptr_t (*scm_cons)(uintptr_t car, uintptr_t cdr);
static uintptr_t (*scm_c_eval_string)(const char *text);
static uintptr_t (*scm_c_define_gsubr)(const char *name, int required, int optional, int rest,
                                       uintptr_t (*function)(void));

static uintptr_t for_scheme(void)
{
    uintptr_t list = EMPTY_LIST;
    for (int i = 0; i < PAIRS; i++)
        list = scm_cons(EMPTY_LIST, list);
    return list;
}

static __attribute__((noinline)) void for_itself(void)
{
    for (int i = 0; i < PAIRS; i++)
        scm_cons(EMPTY_LIST, EMPTY_LIST);
}

int main(int argc, char **argv)
{
    /* Guile needs this setting, which must come before libgc starts. */
    GC_set_all_interior_pointers(0);
    GC_INIT();
    void *guile = GC_MALLOC(16) ? dlopen("libguile-3.0.so.1", RTLD_NOW | RTLD_LOCAL) : NULL;
    if (argc != 2 || !guile || !FIND(guile, scm_init_guile) || !FIND(guile, scm_cons) ||
        !FIND(guile, scm_c_eval_string) || !FIND(guile, scm_c_define_gsubr))
        return 1;
    scm_init_guile();
    scm_c_define_gsubr("host-pairs", 0, 0, 0, for_scheme);
    for_itself();
    char command[256];
    snprintf(command, sizeof command, "(load-compiled \"%s\")", argv[1]);
    scm_c_eval_string(command);
    puts("done");
    return 0;
}
