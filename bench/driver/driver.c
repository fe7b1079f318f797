/* Runs one peer and prints the CPU time that its events took, as lines of NAME NUMBER.
 *
 *     bench-PEER THREADS EVENTS                each thread emits EVENTS allocations, to nowhere
 *     bench-PEER THREADS EVENTS MIX OUTPUT     each replays the first EVENTS of MIX, to a file */
#include "driver/driver.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MAX_THREADS = 1024 };

static uint64_t events_per_thread;
static const gct_value *mix;
static pthread_barrier_t all_threads;
static _Atomic uint64_t caller_ns, fields;

int create_output(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (file < 0)
        err(EXIT_FAILURE, "%s", path);
    return file;
}

void write_output(int file, const void *bytes, size_t size)
{
    if (write(file, bytes, size) != (ssize_t)size)
        err(EXIT_FAILURE, "cannot write all of the output");
}

static uint64_t read_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Maps the mix and faults its pages in, so that no peer is charged for the page faults. */
static const gct_value *map_mix(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0)
        err(EXIT_FAILURE, "%s", path);
    void *words = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
    if (words == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);
    close(file);
    return words;
}

static void *run_thread(void *unused)
{
    peer_attach_thread();
    pthread_barrier_wait(&all_threads);
    uint64_t began_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (mix)
        fields += emit_mix(mix, events_per_thread);
    else
        emit_allocations(events_per_thread);
    caller_ns += read_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
    return unused;
}

static void run_threads(unsigned count)
{
    pthread_t threads[MAX_THREADS];
    pthread_barrier_init(&all_threads, NULL, count);
    for (unsigned i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, run_thread, NULL) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 5)
        errx(2, "usage: THREADS EVENTS [MIX OUTPUT]");
    unsigned long threads = strtoul(argv[1], NULL, 10);
    events_per_thread = strtoull(argv[2], NULL, 10);
    if (threads < 1 || threads > MAX_THREADS)
        errx(2, "THREADS is from 1 to %d", MAX_THREADS);
    if (argc == 5)
        mix = map_mix(argv[3]);

    uint64_t began_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID);
    peer_open(mix ? argv[4] : NULL);
    run_threads((unsigned)threads);
    peer_close();
    uint64_t process_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID) - began_ns;

    printf("caller_ns %" PRIu64 "\n", caller_ns);
    printf("process_ns %" PRIu64 "\n", process_ns);
    printf("fields %" PRIu64 "\n", fields);
    return EXIT_SUCCESS;
}
