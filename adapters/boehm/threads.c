#include "threads.h"

#include <gctrail/record.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define THREAD_NAME_BYTES 16

/* Entries are reused but never freed, so a collector can read the list whoever is frozen in it. */
struct entry {
    struct entry *next;
    _Atomic bool is_taken;
    _Atomic bool is_valid;
    struct gct_boehm_stack stack;
};

static struct entry *_Atomic entries;
static _Atomic unsigned threads_seen;
static bool wants_stacks;
static pthread_key_t exit_key;
static bool has_exit_key;
static GCT_BOEHM_THREAD_LOCAL bool is_known;
static GCT_BOEHM_THREAD_LOCAL struct entry *own_entry;

static struct entry *take_entry(void)
{
    for (struct entry *entry = entries; entry; entry = entry->next)
        if (!atomic_exchange(&entry->is_taken, true))
            return entry;
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    entry->is_taken = true;
    do
        entry->next = entries;
    while (!atomic_compare_exchange_weak(&entries, &entry->next, entry));
    return entry;
}

static void release(struct entry *entry)
{
    entry->is_valid = false;
    entry->is_taken = false;
}

static void add_stack(void)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    void *start = NULL;
    size_t size = 0;
    if (pthread_attr_getstack(&attributes, &start, &size) == 0 && (own_entry = take_entry())) {
        own_entry->stack = (struct gct_boehm_stack){(uintptr_t)start, size, gct_thread_id()};
        own_entry->is_valid = true;
    }
    pthread_attr_destroy(&attributes);
}

static void emit_name(void)
{
    char name[THREAD_NAME_BYTES] = "";
    if (prctl(PR_GET_NAME, name) == 0)
        gct_emit_thread_name(gct_thread_id(), name);
}

void gct_boehm_note_thread(void)
{
    if (is_known)
        return;
    is_known = true;
    threads_seen++;
    int saved = errno;
    gct_emit_thread_register((const void *)pthread_self());
    if (gct_thread_id() == (uint64_t)getpid() || !has_exit_key)
        emit_name();
    if (has_exit_key && pthread_setspecific(exit_key, &exit_key) == 0 && wants_stacks)
        add_stack();
    errno = saved;
}

/* A thread starts with its parent's name, so its own is taken last. */
static void on_thread_exit(void *unused)
{
    (void)unused;
    emit_name();
    gct_emit_thread_unregister((const void *)pthread_self());
    if (own_entry)
        release(own_entry);
    own_entry = NULL;
}

static void after_fork_in_child(void)
{
    for (struct entry *entry = entries; entry; entry = entry->next)
        if (entry != own_entry)
            release(entry);
    if (own_entry)
        own_entry->stack.thread = (uint64_t)getpid();
}

bool gct_boehm_stack_around(uintptr_t address, struct gct_boehm_stack *stack)
{
    for (const struct entry *entry = entries; entry; entry = entry->next) {
        if (entry->is_valid && address - entry->stack.start < entry->stack.size) {
            *stack = entry->stack;
            return true;
        }
    }
    return false;
}

bool gct_boehm_has_had_other_threads(void)
{
    return threads_seen > 1;
}

/* Each thread of GC_pthread_create starts here. */
static void *on_call_with_stack_base(GC_stack_base_func function, void *data)
{
    gct_boehm_note_thread();
    return LIBGC(call_with_stack_base)(function, data);
}

static int on_register_my_thread(const struct GC_stack_base *base)
{
    gct_boehm_note_thread();
    return LIBGC(register_my_thread)(base);
}

void gct_boehm_watch_threads(gct_boehm_function *targets, bool with_stacks)
{
    wants_stacks = with_stacks;
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    pthread_atfork(NULL, NULL, after_fork_in_child);
    GCT_BOEHM_REPLACE(call_with_stack_base)
    GCT_BOEHM_REPLACE(register_my_thread)
    gct_boehm_note_thread();
}
