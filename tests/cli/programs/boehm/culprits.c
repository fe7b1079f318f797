/* A service with a large index, whose size is hidden by larger stores of text that libgc never
 * reads. Its argument says what else it does.
 *
 *     culprits replies|requests|uploads|fork|kill */
#define GC_THREADS
#include <gc/gc.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB (1L << 20)
#define NODE_BYTES 32
#define TEXT_BYTES 1000
#define TEXTS 16000
#define APART __attribute__((noinline))

struct node {
    struct node *next;
};

static struct node *volatile lists[2];
static void *volatile texts[TEXTS];
static void *volatile latest;

static APART void fill_index(void)
{
    for (long i = 0; i < 8 * MIB / NODE_BYTES; i++) {
        struct node *node = GC_malloc(NODE_BYTES);
        node->next = lists[0];
        lists[0] = node;
    }
}

static APART void fill_cache(void)
{
    for (long i = 0; i < 4 * MIB / NODE_BYTES; i++) {
        struct node *node = GC_malloc(NODE_BYTES);
        node->next = lists[1];
        lists[1] = node;
    }
}

static APART void load_texts(void)
{
    for (int i = 0; i < TEXTS; i++)
        texts[i] = GC_malloc_atomic(TEXT_BYTES);
}

static APART void reply(void)
{
    latest = GC_malloc_atomic(TEXT_BYTES);
}

static APART void read_upload(void)
{
    latest = GC_malloc_atomic(4 * MIB);
}

static APART void close_session(void)
{
    GC_gcollect();
    latest = NULL;
}

static APART void clean_up(void)
{
    GC_gcollect();
    lists[0] = NULL;
}

static void repeat_until_collected(void (*work)(void), unsigned times)
{
    for (GC_word end = GC_get_gc_no() + times; GC_get_gc_no() < end;)
        work();
}

int main(int count, char **arguments)
{
    const char *mode = arguments[count - 1];
    GC_set_handle_fork(1);
    GC_INIT();
    atexit(clean_up);
    GC_disable();
    fill_index();
    load_texts();
    GC_enable();
    if (strcmp(mode, "fork") == 0) {
        if (fork() > 0)
            return wait(NULL) < 0;
        fill_cache();
    }
    repeat_until_collected(strcmp(mode, "requests") == 0  ? close_session
                           : strcmp(mode, "uploads") == 0 ? read_upload
                                                          : reply,
                           8);
    if (strcmp(mode, "kill") == 0)
        raise(SIGKILL);
    return 0;
}
