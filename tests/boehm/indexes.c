/* Keeps users in two hash tables of one server, orders in two global variables, and notes in one
 * doubly linked list. Then it collects. */
#include <gc/gc.h>

#define COUNT 1000
#define BUCKETS 64
#define APART static __attribute__((noinline))

struct entry {
    struct entry *next;
    void *value;
};

struct server {
    struct entry **by_id;
    struct entry **by_name;
};

struct note {
    struct note *next;
    struct note *previous;
};

struct notebook {
    struct note *first;
    struct note *last;
};

static struct server *volatile server;
static struct entry **volatile open_orders, **volatile all_orders;
static struct notebook *volatile notebook;
static void *volatile newest;

/* Each of these is an allocation site with a size of its own, so it becomes a type of its own. The
 * store keeps the call from becoming a jump. */
#define MAKER(name, bytes)                \
    APART void *name(void)                \
    {                                     \
        return newest = GC_MALLOC(bytes); \
    }

MAKER(new_server, 64)
MAKER(new_table, BUCKETS * sizeof(struct entry *))
MAKER(new_entry, sizeof(struct entry))
MAKER(new_user, 480)
MAKER(new_order, 320)
MAKER(new_notebook, 96)
MAKER(new_note, 128)

APART void insert(struct entry **table, int key, void *value)
{
    struct entry *entry = new_entry();
    *entry = (struct entry){table[key % BUCKETS], value};
    table[key % BUCKETS] = entry;
}

APART void fill(void)
{
    server = new_server();
    server->by_id = new_table();
    server->by_name = new_table();
    open_orders = new_table();
    all_orders = new_table();
    notebook = new_notebook();
    notebook->first = notebook->last = new_note();
    for (int i = 0; i < COUNT; i++) {
        void *user = new_user();
        insert(server->by_id, i, user);
        insert(server->by_name, i / 3, user);
        void *order = new_order();
        insert(all_orders, i, order);
        if (i % 2 == 0)
            insert(open_orders, i, order);
        struct note *note = new_note();
        note->previous = notebook->last;
        notebook->last = notebook->last->next = note;
    }
    newest = NULL;
}

int main(void)
{
    GC_INIT();
    GC_disable();
    fill();
    GC_enable();
    GC_gcollect();
    return 0;
}
