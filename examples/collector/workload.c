/* The workload, in which each thread acts like a server. Most of its values die at once. The rest
 * go into a cache, an index, a log, or a mailbox that all threads share. Only those four structures
 * change after they are made, so a value can pass between threads without a lock of its own. */
#include "workload.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { CACHE_BITS = 12, INDEX_DEPTH = 11, LONGEST_LOG = 3000, MAILBOX_SLOTS = 64 };
enum { LEFT, RIGHT, ENTRY, INDEX_SLOTS };

struct worker {
    struct maker maker;
    pthread_t thread;
    char name[32];
    uint64_t steps;
    struct gc_object **cache, **index, **log; /* these point to roots */
    size_t log_length;
    struct gc_object *buffers[GC_PINS]; /* not roots; they stay valid because they are pinned */
    uint64_t buffer_stamps[GC_PINS];
    uint64_t weak_stamps[GC_WEAK_LINKS];
};

/* Guards the mailbox, which is gc_global_root. No thread allocates while it holds this lock, so
 * none can be stopped for a collection while holding it. */
static pthread_mutex_t mailbox_lock = PTHREAD_MUTEX_INITIALIZER;

/* Some keys are chosen often. The values of the other keys are seldom replaced, and so live
 * long. */
static size_t cache_key(struct worker *worker)
{
    struct maker *maker = &worker->maker;
    return random_below(maker, 2) ? random_size(maker, CACHE_BITS) - 1
                                  : random_below(maker, 1 << CACHE_BITS);
}

static struct gc_object *cached_value(struct worker *worker)
{
    return (*worker->cache)->slots[cache_key(worker)];
}

static void put_in_cache(struct worker *worker, struct gc_object *value)
{
    value_store(*worker->cache, cache_key(worker), value);
}

static void use_temporary(struct worker *worker)
{
    value_verify(value_random(&worker->maker));
}

static void read_cache(struct worker *worker)
{
    value_verify(cached_value(worker));
}

static void write_cache(struct worker *worker)
{
    put_in_cache(worker, value_random(&worker->maker));
}

/* Attaches a new node at the end of a random path. If the path is short, the node replaces a whole
 * branch. */
static void update_index(struct worker *worker)
{
    struct maker *maker = &worker->maker;
    struct gc_object *node = value_new(maker, TREE, INDEX_SLOTS, 0);
    value_store(node, ENTRY, cached_value(worker));

    struct gc_object *parent = *worker->index;
    size_t depth = random_below(maker, 256) ? INDEX_DEPTH : random_below(maker, INDEX_DEPTH);
    uint64_t path = random_bits(maker);
    for (; depth > 0 && parent->slots[path & RIGHT]; depth--, path >>= 1)
        parent = parent->slots[path & RIGHT];
    value_verify(parent->slots[path & RIGHT]);
    value_store(parent, path & RIGHT, node);
}

static void start_log(struct worker *worker)
{
    value_verify(*worker->log);
    *worker->log = value_new(&worker->maker, ARRAY, random_size(&worker->maker, 3), 0);
    worker->log_length = 0;
}

static void append_to_log(struct worker *worker)
{
    struct maker *maker = &worker->maker;
    if (random_below(maker, LONGEST_LOG) == 0 || worker->log_length == LONGEST_LOG)
        start_log(worker);
    if (worker->log_length == (*worker->log)->slot_count) {
        struct gc_object *longer = value_new(maker, ARRAY, 2 * worker->log_length, 0);
        value_copy_slots(longer, *worker->log);
        *worker->log = longer;
    }
    struct gc_object *line = value_new(maker, STRING, 0, random_size(maker, 8));
    value_store(*worker->log, worker->log_length++, line);
}

static void exchange_mail(struct worker *worker)
{
    struct gc_object *sent = value_random(&worker->maker);
    size_t box = random_below(&worker->maker, MAILBOX_SLOTS);
    pthread_mutex_lock(&mailbox_lock);
    struct gc_object *received = gc_global_root->slots[box];
    value_store(gc_global_root, box, sent);
    pthread_mutex_unlock(&mailbox_lock);
    value_verify(received);
    put_in_cache(worker, received);
}

/* Imitates I/O, in which a buffer must not move because the kernel uses its address until the
 * transfer ends. */
static void restart_transfer(struct worker *worker)
{
    struct maker *maker = &worker->maker;
    size_t pin = random_below(maker, GC_PINS);
    struct gc_object *finished = worker->buffers[pin];
    value_verify(finished);
    expect_intact(value_stamp(finished) == worker->buffer_stamps[pin], finished);

    struct gc_object *buffer = value_new(maker, BUFFER, 1, random_size(maker, 11));
    gc_set_pin(maker->thread, pin, buffer);
    worker->buffers[pin] = buffer;
    worker->buffer_stamps[pin] = value_stamp(buffer);
    value_store(buffer, 0, value_random(maker));
    put_in_cache(worker, buffer);
}

static void watch_weakly(struct worker *worker)
{
    struct maker *maker = &worker->maker;
    size_t link = random_below(maker, GC_WEAK_LINKS);
    struct gc_object *watched = gc_get_weak(maker->thread, link);
    value_verify(watched);
    expect_intact(!watched || value_stamp(watched) == worker->weak_stamps[link], watched);

    watched = random_below(maker, 2) ? cached_value(worker) : value_random(maker);
    gc_set_weak(maker->thread, link, watched);
    worker->weak_stamps[link] = value_stamp(watched);
}

static void take_step(struct worker *worker)
{
    static const struct {
        size_t percent;
        void (*take)(struct worker *worker);
    } steps[] = {
        {45, use_temporary}, {14, write_cache},  {10, read_cache},  {12, update_index},
        {12, append_to_log}, {4, exchange_mail}, {2, watch_weakly}, {1, restart_transfer},
    };
    size_t choice = 0;
    for (size_t roll = random_below(&worker->maker, 100); roll >= steps[choice].percent; choice++)
        roll -= steps[choice].percent;
    steps[choice].take(worker);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct maker *maker = &worker->maker;
    maker->thread = gc_attach(worker->name);
    worker->cache = gc_push_root(maker->thread, value_new(maker, ARRAY, 1 << CACHE_BITS, 0));
    worker->index = gc_push_root(maker->thread, value_new(maker, TREE, INDEX_SLOTS, 0));
    worker->log = gc_push_root(maker->thread, NULL);
    start_log(worker);

    for (uint64_t step = 0; step < worker->steps; step++)
        take_step(worker);

    value_verify(*worker->cache);
    value_verify(*worker->index);
    value_verify(*worker->log);
    gc_detach(maker->thread);
    return NULL;
}

static void add_counts(uint64_t made[VALUE_TYPES], const struct maker *maker)
{
    for (size_t type = 0; type < VALUE_TYPES; type++)
        made[type] += maker->made[type];
}

void workload_run(const struct workload *workload, uint64_t made[VALUE_TYPES])
{
    /* The main thread detaches while it waits for the workers, or they could never stop the
     * world. */
    struct maker maker = {.thread = gc_attach("main"), .random = workload->seed};
    gc_global_root = value_new(&maker, ARRAY, MAILBOX_SLOTS, 0);
    gc_detach(maker.thread);
    add_counts(made, &maker);

    struct worker workers[WORKLOAD_MAX_THREADS];
    for (size_t i = 0; i < workload->threads; i++) {
        workers[i] = (struct worker){.maker.random = random_bits(&maker), .steps = workload->steps};
        snprintf(workers[i].name, sizeof workers[i].name, "worker %zu", i + 1);
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    }
    for (size_t i = 0; i < workload->threads; i++) {
        pthread_join(workers[i].thread, NULL);
        add_counts(made, &workers[i].maker);
    }

    maker.thread = gc_attach("main");
    gc_collect(maker.thread);
    value_verify(gc_global_root);
    gc_detach(maker.thread);
}
