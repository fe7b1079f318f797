/* Records the events that standard input describes, through the public API, on a clock that only
 * the script moves. script.py writes the input. A line is one of
 *
 *     emit KIND VALUE...   a value is a number, t and the hex of a text, or l and a list as 1,2,
 *     freeze KIND NUMBER...  writes a plain event as the inline path does, and `thaw` commits it
 *     name VALUE           names the current thread
 *     thread N             goes on in thread N, and prints N and its id
 *     fork                 goes on in a child, which has only this thread
 *     clock NS, level N, worker N, flush, kill
 *
 * With an argument it starts the recorder as a collector written for SGen's calls does. */
#include <gctrail/sgen.h>

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 4, MAX_ITEMS = 16, MAX_LINE = 8192, NS_PER_S = 1000000000 };

static const struct gct_event_spec declared[] = {
    {.name = "custom", .fields = "where:addr shape:vtable ratio:f64 delta:i64 note:text"},
};

static _Atomic uint64_t clock_ns;
static sem_t turns[THREADS];
/* A thread that is starting may hold a lock of ASan's, which would never be released in a child
 * forked at that moment. So the script begins only once every thread has started. */
static pthread_barrier_t all_started;
static bool finished;
static _Thread_local uint64_t *frozen_end;

/* The linker sends the recorder's clock_gettime here. */
int scripted_clock(clockid_t clock, struct timespec *now) __asm__("__wrap_clock_gettime");

int scripted_clock(clockid_t clock, struct timespec *now)
{
    (void)clock;
    uint64_t ns = atomic_load(&clock_ns) + NS_PER_S;
    *now = (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
    return 0;
}

/* The same for uname, so that SCRIPTED_HOST can name the machine. */
int scripted_uname(struct utsname *system) __asm__("__wrap_uname");
int real_uname(struct utsname *system) __asm__("__real_uname");

int scripted_uname(struct utsname *system)
{
    int status = real_uname(system);
    const char *host = getenv("SCRIPTED_HOST");
    if (host && *host)
        (void)snprintf(system->nodename, sizeof system->nodename, "%s", host);
    return status;
}

static char *next_word(void)
{
    return strtok(NULL, " \n");
}

static uint64_t next_number(void)
{
    return strtoull(next_word(), NULL, 10);
}

/* Decodes a text from hex, in place. */
static const char *decode_text(char *word)
{
    char *out = word;
    for (const char *hex = word + 1; *hex; hex += 2)
        *out++ = (char)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    *out = '\0';
    return word;
}

/* Decodes a list into one of two alternating buffers, since an event has at most two lists. */
static const struct gct_u64_list *decode_list(char *word)
{
    static uint64_t items[2][MAX_ITEMS];
    static struct gct_u64_list lists[2];
    static size_t which;
    which = !which;
    size_t count = 0;
    while (*++word && count < MAX_ITEMS)
        items[which][count++] = strtoull(word, &word, 10);
    lists[which] = (struct gct_u64_list){items[which], count};
    return &lists[which];
}

static void emit(void)
{
    unsigned kind = (unsigned)next_number();
    gct_value values[GCT_MAX_FIELDS];
    size_t count = 0;
    for (char *word = NULL; count < GCT_MAX_FIELDS && (word = next_word()); count++) {
        if (*word == 't')
            values[count] = gct_text(decode_text(word));
        else if (*word == 'l')
            values[count] = gct_list(decode_list(word));
        else
            values[count] = gct_u64(strtoull(word, NULL, 10));
    }
    gct_emit(kind, values, count);
}

static void freeze(void)
{
    uint64_t *record = *gct_lane.head;
    uint64_t kind = next_number();
    frozen_end = record + 1;
    for (char *word = NULL; (word = next_word());)
        *frozen_end++ = strtoull(word, NULL, 10);
    *record = GCT_RECORD_HEADER(kind, frozen_end - record);
}

static void obey(const char *verb)
{
    if (strcmp(verb, "emit") == 0)
        emit();
    else if (strcmp(verb, "freeze") == 0)
        freeze();
    else if (strcmp(verb, "thaw") == 0)
        __atomic_store_n(gct_lane.head, frozen_end, __ATOMIC_RELEASE);
    else if (strcmp(verb, "name") == 0)
        gct_emit_thread_name(gct_thread_id(), decode_text(next_word()));
    else if (strcmp(verb, "clock") == 0)
        atomic_store(&clock_ns, next_number());
    else if (strcmp(verb, "level") == 0)
        gct_set_level((enum gct_level)next_number());
    else if (strcmp(verb, "worker") == 0)
        gct_set_worker((uint16_t)next_number());
    else if (strcmp(verb, "flush") == 0)
        gct_flush();
    else if (strcmp(verb, "kill") == 0)
        raise(SIGKILL);
    else
        abort();
}

/* Runs commands until the script switches threads. Returns the semaphore of the next thread, or
 * NULL at the end of the script. */
static sem_t *take_turn(void)
{
    pid_t child = -1;
    for (char line[MAX_LINE]; child <= 0 && fgets(line, sizeof line, stdin);) {
        const char *verb = strtok(line, " \n");
        if (strcmp(verb, "thread") == 0)
            return &turns[next_number() % THREADS];
        if (strcmp(verb, "fork") == 0)
            child = fork();
        else
            obey(verb);
    }
    if (child == 0) {
        gct_stop();
        _exit(EXIT_SUCCESS);
    }
    wait(NULL);
    return NULL;
}

static void *run_thread(void *own_turn)
{
    sem_t *turn = own_turn;
    pthread_barrier_wait(&all_started);
    while (sem_wait(turn) == 0 && !finished) {
        printf("%td %" PRIu64 "\n", turn - turns, gct_thread_id());
        fflush(stdout);
        sem_t *next = take_turn();
        if (next) {
            sem_post(next);
            continue;
        }
        finished = true;
        for (size_t i = 0; i < THREADS; i++)
            sem_post(&turns[i]);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    const struct gct_config config = {.level = GCT_LEVEL_OBJECTS,
                                      .order = GCT_ORDER_EXACT,
                                      .runtime = getenv("SCRIPTED_RUNTIME"),
                                      .events = declared,
                                      .event_count = sizeof declared / sizeof *declared};
    if (argc > 1)
        binary_protocol_init(argv[1]);
    else if (!gct_start_from_env(&config))
        return EXIT_FAILURE;
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_started, NULL, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++)
        sem_init(&turns[i], 0, i == 0);
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, run_thread, &turns[i]) != 0)
            abort();
    pthread_barrier_wait(&all_started);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return EXIT_SUCCESS;
}
