/* The nursery, in which small objects are allocated. After a collection only pinned objects remain
 * in it. Threads then take allocation buffers from the gaps between those objects, in address
 * order. */
#include "heap.h"

#include <stdlib.h>

enum { BUFFER_BYTES = 4096 };

static struct stack pinned; /* the objects that the current collection has pinned */
static struct stack gaps;   /* the free ranges, as pairs of a start and an end */
static size_t current_gap;

void nursery_pin(struct gc_object *object)
{
    gct_emit_pin(object, object->type, object->size);
    object->state = PINNED;
    stack_push(&pinned, object);
}

static void add_gap(char *start, char *end)
{
    if (start == end)
        return;
    /* Young objects need no event of their own when they die. This one says that every object in
     * the range is dead unless it was copied out. */
    gct_emit_empty(start, (size_t)(end - start));
    stack_push(&gaps, start);
    stack_push(&gaps, end);
}

static int compare_addresses(const void *left, const void *right)
{
    const char *a = *(void *const *)left;
    const char *b = *(void *const *)right;
    return (a > b) - (a < b);
}

void nursery_reset(void)
{
    for (struct gc_thread *thread = all_threads; thread; thread = thread->next)
        thread->buffer = (struct range){0};
    gaps.count = current_gap = 0;

    if (pinned.count > 1)
        qsort(pinned.items, pinned.count, sizeof(void *), compare_addresses);
    char *start = nursery.start;
    for (size_t i = 0; i < pinned.count; i++) {
        struct gc_object *object = pinned.items[i];
        object->state = UNMARKED;
        add_gap(start, (char *)object);
        start = (char *)object + object->size;
    }
    add_gap(start, nursery.end);
    pinned.count = 0;
}

/* Ensures that the buffer has room for `size` bytes. Returns false if the nursery is full. */
bool nursery_refill(struct range *buffer, size_t size)
{
    size_t wanted = size > BUFFER_BYTES ? size : BUFFER_BYTES;
    while (range_bytes(*buffer) < size) {
        if (current_gap == gaps.count)
            return false;
        *buffer = (struct range){gaps.items[current_gap], gaps.items[current_gap + 1]};
        if (range_bytes(*buffer) > wanted)
            gaps.items[current_gap] = buffer->end = buffer->start + wanted;
        else
            current_gap += 2;
    }
    return true;
}
