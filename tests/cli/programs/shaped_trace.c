/* Records a trace that is large in one way, such as deep stacks or many snapshots.
 *
 *     shaped-trace SHAPE COUNT OUTPUT [STRIDE [PROMISED_KIND...]]
 *
 * The tests of growth use it, since a script of this many events would be slow. Objects lie STRIDE
 * bytes apart, from HEAP on. */
#include <gctrail/record.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEAP 0x10000000U
#define STATICS 0x100000000000U
#define NAMES 0x1000U
#define STATIC_ROOT 3U
#define LENGTH(array) (sizeof(array) / sizeof *(array))

static uint64_t count;
static uint64_t stride = 32;
static int64_t collections;

static void *at(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

static void *object(uint64_t index)
{
    return at(HEAP + index * stride);
}

/* Returns an id that serves as both a vtable and a method. */
static void *name(uint64_t index)
{
    return at(NAMES + index * 8);
}

/* Names the type and the method `index`, and defines the stack `index + 1` with that method as its
 * innermost frame. */
static void define(uint64_t index, const char *prefix, uint64_t caller)
{
    char text[64];
    snprintf(text, sizeof text, "App.Type%llu", (unsigned long long)index);
    gct_emit_type_name(name(index), text);
    snprintf(text, sizeof text, "%s.Class:Method%llu ()", prefix, (unsigned long long)index);
    gct_emit_method_name(name(index), text);
    gct_emit_stack_frame(index + 1, caller, name(index));
}

static void allocate(uint64_t index, uint64_t type, uint64_t stack)
{
    gct_emit_alloc(object(index), name(type), stride);
    gct_emit_alloc_sample(object(index), name(type), stride, stride, stack);
}

static void begin_pause(void)
{
    gct_emit_world_stopping(1);
    gct_emit_world_stopped(1);
    gct_emit_collection_begin(collections, 1);
}

static void end_pause(void)
{
    gct_emit_collection_end(collections++, 1);
    gct_emit_world_restarting(1);
    gct_emit_world_restarted(1);
}

static void begin_snapshot(void)
{
    begin_pause();
    gct_emit_snapshot_begin();
    gct_emit_snapshot_root(at(STATICS), object(0));
}

static void end_snapshot(void)
{
    gct_emit_snapshot_end();
    end_pause();
}

static void allocations(void)
{
    for (uint64_t i = 0; i < count; i++)
        gct_emit_alloc(object(i), name(0), stride);
}

/* Reuses one address again and again, as explicit frees do. The first object has its own type. */
static void reuse(void)
{
    for (uint64_t i = 0; i < count; i++) {
        gct_emit_alloc(object(0), name(i == 0 ? 0 : 1 + i % 2), stride);
        gct_emit_empty(object(0), stride);
    }
}

/* Every object is allocated in a nursery of 1000 and promoted, so object i ends at index 1000 +
 * i. */
static void promote(bool gives_sizes)
{
    enum { NURSERY = 1000 };
    for (uint64_t first = 0; first < count; first += NURSERY) {
        for (uint64_t i = 0; i < NURSERY; i++)
            gct_emit_alloc(object(i), name(0), stride);
        begin_pause();
        for (uint64_t i = 0; i < NURSERY; i++)
            gct_emit_copy(object(i), object(NURSERY + first + i), gives_sizes ? name(0) : NULL,
                          gives_sizes ? stride : 0);
        gct_emit_empty(object(0), NURSERY * stride);
        end_pause();
    }
}

static void promotions(void)
{
    promote(true);
}

static void unsized_promotions(void)
{
    promote(false);
}

/* Every object is copied nine times between two semispaces. Each copy shifts its index by one. */
static void semispace(void)
{
    allocations();
    for (uint64_t round = 0; round < 9; round++) {
        uint64_t from = round % 2 * count;
        uint64_t to = count - from;
        begin_pause();
        for (uint64_t i = 0; i < count; i++)
            gct_emit_copy(object(from + i), object(to + (i + 1) % count), name(0), stride);
        gct_emit_empty(object(from), count * stride);
        end_pause();
    }
}

/* Logs a snapshot of a linked list. */
static void list(void)
{
    allocations();
    begin_snapshot();
    for (uint64_t i = 0; i < count; i++) {
        gct_emit_snapshot_object(object(i), name(0), stride);
        if (i + 1 < count)
            gct_emit_snapshot_reference(object(i), 8, object(i + 1));
    }
    end_snapshot();
}

/* Each root lies just past a small range, and belongs to the large range around them all. */
static void ranges(void)
{
    for (uint64_t i = 0; i < count; i++)
        gct_emit_root_register(at(STATICS + i * 16 + 8), 8, STATIC_ROOT, NULL, "small");
    begin_snapshot();
    gct_emit_snapshot_object(object(0), name(0), stride);
    for (uint64_t i = 1; i < count; i++)
        gct_emit_snapshot_root(at(STATICS + i * 16), object(0));
    end_snapshot();
}

/* Logs a first snapshot with many types, then many tiny ones, each with one more range of roots. */
static void snapshots(void)
{
    begin_snapshot();
    for (uint64_t i = 0; i < count; i++)
        gct_emit_snapshot_object(object(i), name(i), stride);
    end_snapshot();
    for (uint64_t i = 1; i < count; i++) {
        gct_emit_root_register(at(STATICS + i * 8), 8, STATIC_ROOT, NULL, "small");
        begin_snapshot();
        gct_emit_snapshot_object(object(0), name(0), stride);
        end_snapshot();
    }
}

/* Logs one stack of different methods, with an allocation at every depth. */
static void descend(const char *prefix)
{
    for (uint64_t i = 1; i < count; i++) {
        define(i, prefix, i);
        gct_emit_method_enter(name(i));
        allocate(i, 0, i + 1);
    }
    for (uint64_t i = count - 1; i > 0; i--)
        gct_emit_method_leave(name(i));
}

static void deep(void)
{
    descend("App");
}

static void deep_library(void)
{
    descend("System");
}

/* Each object has a space of its own, as large objects do. */
static void spaces(void)
{
    for (uint64_t i = 0; i < count; i++) {
        gct_emit_heap_space(object(i), stride, 1, false, "large");
        allocate(i, 0, 1);
    }
}

static void *work(void *argument)
{
    gct_emit_thread_name(gct_thread_id(), "worker");
    gct_emit_thread_register(argument);
    gct_emit_method_enter(name(0));
    allocate((uintptr_t)argument, 0, 1);
    gct_emit_method_leave(name(0));
    gct_emit_thread_unregister(argument);
    return NULL;
}

/* Logs a little of everything, for the tests that run every command. */
static void everything(void)
{
    for (uint64_t i = 1; i < count; i++) {
        const uint64_t address = 0x5000;
        const uint64_t method = (uintptr_t)name(i);
        define(i, "App", 1);
        gct_emit_method_enter(name(i));
        allocate(i, i, i + 1);
        gct_emit_cpu_sample(&(struct gct_u64_list){&address, 1},
                            &(struct gct_u64_list){&method, 1});
        gct_emit_method_leave(name(i));
    }
    pthread_t thread;
    pthread_create(&thread, NULL, work, at(count));
    pthread_join(thread, NULL);
    begin_pause();
    gct_emit_copy(object(count), object(count + 1), name(0), stride);
    end_pause();
    gct_emit_empty(object(0), (count + 2) * stride);
    for (int i = 0; i < 3; i++) {
        list();
        gct_emit_empty(object(0), count * stride);
    }
}

static const struct shape {
    const char *name;
    void (*record)(void);
} shapes[] = {
    {"allocations", allocations},
    {"reuse", reuse},
    {"promotions", promotions},
    {"unsized-promotions", unsized_promotions},
    {"semispace", semispace},
    {"list", list},
    {"ranges", ranges},
    {"snapshots", snapshots},
    {"deep", deep},
    {"deep-library", deep_library},
    {"spaces", spaces},
    {"everything", everything},
};

int main(int argc, char **argv)
{
    const struct shape *shape = NULL;
    for (size_t i = 0; argc >= 4 && i < LENGTH(shapes); i++)
        if (strcmp(argv[1], shapes[i].name) == 0)
            shape = &shapes[i];
    if (!shape) {
        fputs("usage: shaped-trace SHAPE COUNT OUTPUT [STRIDE [PROMISED_KIND...]]\n", stderr);
        return 2;
    }
    count = strtoull(argv[2], NULL, 0);
    if (argc > 4)
        stride = strtoull(argv[4], NULL, 0);
    gct_start(&(struct gct_config){
        .output = argv[3], .level = GCT_LEVEL_OBJECTS, .stacks = GCT_STACKS_ALL, .calls = "all"});
    for (int i = 5; i < argc; i++)
        gct_emit_promise(argv[i]);
    define(0, "App", 0);
    gct_emit_root_source(STATIC_ROOT, "static", false, false, false);
    gct_emit_root_register(at(STATICS), 1U << 30, STATIC_ROOT, NULL, "statics");
    shape->record();
    return 0;
}
