/* Keeps a record for each thread, and for each handle the threads that have had it. */
#include "analyze/heap/root_threads.h"

#include "base/numbering.h"

struct thread {
    struct gct_root_thread known;
    bool is_registered;
};

/* From `entry` on, a handle stands for the thread at this index. */
struct owner {
    uint64_t entry;
    uint64_t thread;
};

struct gct_root_threads {
    uint64_t pid;
    const char *main_name;
    GArray *all;            /* of struct thread */
    gct_keyed_array latest; /* by id: the index of the latest thread with that id, plus one */
    GHashTable *owners;     /* by handle: an array of struct owner, in the order of the trace */
    GStringChunk *texts;
    /* A thread starts with its creator's name, so these names say nothing about other threads. */
    GHashTable *names_of_main;
};

gct_root_threads *gct_root_threads_new(uint64_t pid, const char *main_name)
{
    gct_root_threads *threads = g_new(gct_root_threads, 1);
    *threads =
        (gct_root_threads){.pid = pid,
                           .main_name = main_name,
                           .all = g_array_new(FALSE, FALSE, sizeof(struct thread)),
                           .latest = gct_keyed_array_new(sizeof(uint32_t)),
                           .owners = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                                           (GDestroyNotify)g_array_unref),
                           .texts = g_string_chunk_new(1024),
                           .names_of_main = g_hash_table_new(NULL, NULL)};
    return threads;
}

void gct_root_threads_free(gct_root_threads *threads)
{
    g_hash_table_unref(threads->names_of_main);
    g_string_chunk_free(threads->texts);
    g_hash_table_unref(threads->owners);
    gct_keyed_array_clear(&threads->latest);
    g_array_unref(threads->all);
    g_free(threads);
}

static struct thread *thread_at(const gct_root_threads *threads, uint64_t index)
{
    return &g_array_index(threads->all, struct thread, index);
}

/* Returns the index of the thread with this id. A second registration means that the system has
 * given the id to a new thread. */
static uint32_t index_of(gct_root_threads *threads, uint64_t id, bool registers)
{
    uint32_t *latest = gct_keyed_item(&threads->latest, id);
    if (*latest == 0 || (registers && thread_at(threads, *latest - 1)->is_registered)) {
        struct thread thread = {.known = {.id = id, .is_main = id == threads->pid}};
        g_array_append_val(threads->all, thread);
        *latest = threads->all->len;
    }
    thread_at(threads, *latest - 1)->is_registered |= registers;
    return *latest - 1;
}

static void set_name(gct_root_threads *threads, uint32_t index, const char *name)
{
    struct gct_root_thread *thread = &thread_at(threads, index)->known;
    if (!*name)
        return;
    thread->name = g_string_chunk_insert_const(threads->texts, name);
    thread->is_main |= g_strcmp0(name, threads->main_name) == 0;
    if (thread->is_main)
        g_hash_table_add(threads->names_of_main, (void *)thread->name);
}

static void set_owner(gct_root_threads *threads, uint64_t handle, struct owner owner)
{
    GArray *owners = g_hash_table_lookup(threads->owners, &handle);
    if (!owners) {
        owners = g_array_new(FALSE, FALSE, sizeof owner);
        g_hash_table_insert(threads->owners, g_memdup2(&handle, sizeof handle), owners);
    }
    if (owners->len == 0 ||
        g_array_index(owners, struct owner, owners->len - 1).thread != owner.thread)
        g_array_append_val(owners, owner);
}

void gct_root_threads_add(gct_root_threads *threads, const struct gct_event *event)
{
    if (event->kind == GCT_EV_thread_name) {
        const struct gct_thread_name_fields *fields = &event->as.thread_name;
        set_name(threads, index_of(threads, fields->thread, false), fields->name.text);
    } else if (event->kind == GCT_EV_snapshot_thread) {
        const struct gct_snapshot_thread_fields *fields = &event->as.snapshot_thread;
        uint32_t index = index_of(threads, fields->thread, false);
        set_name(threads, index, fields->name.text);
        set_owner(threads, fields->key, (struct owner){event->entry, index});
    } else if (event->kind == GCT_EV_thread_register && event->thread != 0) {
        set_owner(threads, event->as.thread_register.thread,
                  (struct owner){event->entry, index_of(threads, event->thread, true)});
    }
}

bool gct_root_threads_find(const gct_root_threads *threads, uint64_t handle, uint64_t entry,
                           struct gct_root_thread *thread)
{
    const GArray *owners = g_hash_table_lookup(threads->owners, &handle);
    size_t count =
        owners ? gct_count_keys_up_to(owners->data, owners->len, sizeof(struct owner), entry) : 0;
    if (count == 0)
        return false;
    *thread = thread_at(threads, g_array_index(owners, struct owner, count - 1).thread)->known;
    if (g_hash_table_contains(threads->names_of_main, thread->name))
        thread->name = NULL;
    return true;
}
