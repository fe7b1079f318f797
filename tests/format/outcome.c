/* Reads a trace into an outcome, and compares outcomes. */
#include "outcome.h"

#include "container/layout.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

uint64_t digest_value(enum gct_field_type type, gct_value value)
{
    if (type == GCT_FIELD_TEXT)
        return (uint64_t)strlen(value.text) << 32 | gct_checksum(value.text, strlen(value.text));
    if (type == GCT_FIELD_LIST)
        return (uint64_t)value.list->count << 32 |
               gct_checksum(value.list->items, value.list->count * sizeof(uint64_t));
    return value.u;
}

static struct outcome *new_outcome(void)
{
    struct outcome *outcome = g_new0(struct outcome, 1);
    outcome->events = g_array_new(FALSE, FALSE, sizeof(struct kept));
    outcome->damage = g_array_new(FALSE, FALSE, sizeof(struct gct_error));
    return outcome;
}

struct outcome *read_rest(gct_reader *reader)
{
    struct outcome *outcome = new_outcome();
    struct events events = {.reader = reader};
    for (const struct gct_event *event; (event = next_event(&events));) {
        const struct gct_event_type *type = gct_reader_event_type(reader, event->kind);
        struct kept kept = {event->entry,  event->time_ns, event->thread,  event->kind,
                            event->worker, event->flags,   event->present, {0}};
        for (unsigned i = 0; i < type->field_count; i++)
            kept.values[i] = digest_value(type->fields[i].type, event->as.values[i]);
        g_array_append_val(outcome->events, kept);
    }
    for (size_t i = 0; i < gct_reader_damage_count(reader); i++)
        g_array_append_vals(outcome->damage, gct_reader_damage(reader, i), 1);
    outcome->info = *gct_reader_info(reader);
    return outcome;
}

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

struct outcome *read_path(const char *path)
{
    struct gct_error error;
    gct_reader *reader = gct_reader_open(path, &error);
    struct outcome *outcome = reader ? read_rest(reader) : new_outcome();
    outcome->error = error;
    size_t with_reader = heap_in_use();
    gct_reader_close(reader);
    outcome->heap_bytes = with_reader - MIN(with_reader, heap_in_use());
    return outcome;
}

struct outcome *read_bytes(const void *bytes, size_t length)
{
    save_file("bytes", bytes, length);
    return read_path("bytes");
}

void free_outcome(struct outcome *outcome)
{
    g_array_unref(outcome->events);
    g_array_unref(outcome->damage);
    g_free(outcome);
}

void assert_same_events(const struct outcome *got, const struct outcome *wanted)
{
    assert_int_equal(got->events->len, wanted->events->len);
    assert_memory_equal(got->events->data, wanted->events->data,
                        got->events->len * sizeof(struct kept));
}

void assert_undamaged(const struct outcome *outcome)
{
    assert_int_equal(outcome->error.cause, GCT_OK);
    if (outcome->damage->len > 0)
        fail_msg("%s", gct_cause_text(DAMAGE_AT(outcome, 0)->cause));
}

void assert_only_damage(const struct outcome *outcome, enum gct_cause cause, uint64_t offset)
{
    assert_int_equal(outcome->error.cause, GCT_OK);
    assert_int_equal(outcome->damage->len, 1);
    assert_string_equal(gct_cause_text(DAMAGE_AT(outcome, 0)->cause), gct_cause_text(cause));
    assert_int_equal(DAMAGE_AT(outcome, 0)->offset, offset);
}

GByteArray *load_file(const char *path)
{
    char *bytes = NULL;
    gsize length = 0;
    assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    return g_byte_array_new_take((guint8 *)bytes, length);
}

void save_file(const char *path, const void *bytes, size_t length)
{
    /* Remove the file first, because rewriting it in place makes ext4 wait for the disk. */
    remove(path);
    assert_true(g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE,
                                         0600, NULL));
}

uint64_t random_word(GRand *random)
{
    uint64_t high = g_rand_int(random);
    return high << 32 | g_rand_int(random);
}

size_t random_below(GRand *random, size_t limit)
{
    return (size_t)(random_word(random) % limit);
}
