/* Uses libgc in the ways that real programs do, chosen by the argument. The output is the same in
 * every run. The number of collections varies, so it goes to the file "collections". */
#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_mark.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define THREADS 3

struct tree {
    struct tree *left, *right;
};

// NOLINTNEXTLINE(misc-no-recursion)
static __attribute__((noinline)) struct tree *grow(int depth)
{
    errno = EDOM;
    struct tree *tree = GC_MALLOC(sizeof *tree);
    if (errno != EDOM && getenv("CHECK_ERRNO"))
        abort();
    if (depth > 0) {
        tree->left = grow(depth - 1);
        tree->right = grow(depth - 1);
    }
    return tree;
}

// NOLINTNEXTLINE(misc-no-recursion)
static long measure(const struct tree *tree)
{
    return tree ? 1 + measure(tree->left) + measure(tree->right) : 0;
}

static __attribute__((noinline)) long churn(int rounds)
{
    struct tree *kept = grow(9);
    long nodes = 0;
    for (int i = 0; i < rounds; i++)
        nodes += measure(grow(8));
    return nodes + measure(kept);
}

static void *work(void *result)
{
    pthread_setname_np(pthread_self(), "churner");
    *(long *)result = churn(20);
    GC_gcollect();
    return NULL;
}

static void fork_and_wait(int rounds, int status)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        if (rounds > 0) {
            printf("child %ld\n", churn(rounds));
            GC_gcollect();
        }
        exit(status);
    }
    waitpid(child, &status, 0);
    printf("its status %d\n", status);
}

static void threads(void)
{
    pthread_t all[THREADS];
    long results[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, work, &results[i]);
    GC_gcollect();
    if (getenv("FORK")) {
        fork_and_wait(5, 4);
        fork_and_wait(0, 5);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(all[i], NULL);
        printf("thread %ld\n", results[i]);
    }
    printf("markers %d\n", GC_get_parallel());
}

static atomic_ulong marks, starts, resizes, suspensions;

static void on_phase(GC_EventType phase)
{
    marks += phase == GC_EVENT_MARK_END;
}

static void on_start(void)
{
    starts++;
}

static void on_resize(GC_word bytes)
{
    resizes += bytes > 0;
}

static void on_thread(GC_EventType event, void *thread)
{
    suspensions += event == GC_EVENT_THREAD_SUSPENDED && thread;
}

static void *wait_for_input(void *fd)
{
    return read(*(int *)fd, &(char){0}, 1) == 0 ? NULL : fd;
}

static void callbacks(void)
{
    printf("none yet %d\n", !GC_get_on_collection_event() && !GC_get_start_callback() &&
                                !GC_get_on_heap_resize() && !GC_get_on_thread_event());
    GC_word before = GC_get_gc_no();
    GC_set_on_collection_event(on_phase);
    GC_set_start_callback(on_start);
    GC_set_on_heap_resize(on_resize);
    GC_set_on_thread_event(on_thread);
    int ends[2];
    pthread_t sleeper;
    if (pipe(ends) != 0 || pthread_create(&sleeper, NULL, wait_for_input, &ends[0]) != 0)
        abort();
    GC_expand_hp(1 << 20);
    GC_gcollect();
    close(ends[1]);
    pthread_join(sleeper, NULL);
    GC_word since = GC_get_gc_no() - before;
    printf("called %d %d %d %d, and kept %d\n", marks == since, starts == since, resizes > 0,
           suspensions > 0, GC_get_on_collection_event() == on_phase);
    GC_set_on_collection_event(NULL);
    GC_gcollect();
}

static int stop_when_marking(void)
{
    return starts++ > 3 && marks == 1;
}

static void note_mark_start(GC_EventType phase)
{
    marks = phase == GC_EVENT_MARK_START;
}

static void abandon(void)
{
    struct tree *volatile kept = grow(12);
    GC_set_on_collection_event(note_mark_start);
    for (int i = 0; i < 2; i++) {
        GC_gcollect();
        printf("finished %d\n", GC_try_to_collect(stop_when_marking));
    }
    (void)kept;
}

static void incremental(void)
{
    GC_enable_incremental();
    GC_set_time_limit(1);
    printf("incremental %d %ld\n", GC_is_incremental_mode(), churn(150));
    GC_gcollect();
}

static void say_finalized(void *object, void *data)
{
    (void)object, (void)data;
    puts("finalized");
}

/* The objects with finalizers are never collected, unless something collects at exit. */
static void finalizers(void)
{
    GC_gcollect();
    for (int i = 0; i < 20; i++)
        GC_register_finalizer(GC_MALLOC(16), say_finalized, NULL, NULL, NULL);
}

/* Closes the descriptors above standard error, as a daemon does. */
static void descriptors(void)
{
    printf("first free %d\n", open("/dev/null", O_RDONLY));
    for (int fd = STDERR_FILENO + 1; fd < 20; fd++)
        close(fd);
    int fds[6];
    for (int i = 0; i < 6; i++)
        fds[i] = open("own-file", O_RDWR | O_CREAT | O_APPEND, 0600);
    churn(20);
    struct stat file;
    printf("its size %ld\n", fstat(fds[5], &file) == 0 ? (long)file.st_size : -1L);
}

static void spin(void)
{
    while (clock() < CLOCKS_PER_SEC / 4)
        churn(10);
}

static void idle(void)
{
    struct tree *volatile kept = grow(5);
    puts("waiting");
    fflush(stdout);
    getchar();
    printf("kept %ld\n", measure(kept));
}

static void crash(void)
{
    churn(10);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*act)(void);
    } habits[] = {{"threads", threads},
                  {"callbacks", callbacks},
                  {"abandon", abandon},
                  {"incremental", incremental},
                  {"finalizers", finalizers},
                  {"descriptors", descriptors},
                  {"spin", spin},
                  {"idle", idle},
                  {"crash", crash}};
    /* There is deliberately no GC_INIT, so the first allocation initialises libgc. */
    printf("nodes %ld\n", churn(1));
    for (int i = 1; i < argc; i++)
        for (size_t k = 0; k < sizeof habits / sizeof *habits; k++)
            if (strcmp(argv[i], habits[k].name) == 0)
                habits[k].act();
    FILE *file = fopen("collections", "w");
    fprintf(file, "%lu", (unsigned long)GC_get_gc_no());
    fclose(file);
    return 3;
}
