/* Emits the numbered events of numbered.h, and checks them when they are read back. */
#include "recorder/numbered.h"

#include <inttypes.h>
#include <pthread.h>

#define WRITER_SHIFT 40
#define NAME_PERIOD 1024U
#define MAX_ITEMS 12U

/* An event's values, with room for what they point to. */
struct contents {
    unsigned kind;
    size_t count;
    gct_value values[4];
    struct gct_u64_list list;
    uint64_t items[MAX_ITEMS];
};

static unsigned kind_of(uint64_t number)
{
    if (number % NAME_PERIOD == 7)
        return GCT_EV_type_name;
    if (number % 256 == 100)
        return GCT_EV_heap_size;
    if (number % 64 == 33)
        return GCT_EV_cpu_sample;
    return number % 5 == 0 ? GCT_EV_empty : GCT_EV_copy;
}

static void make_contents(struct contents *contents, uint64_t id)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    uint64_t hash = id * 0x9e3779b97f4a7c15ULL;
    gct_value *values = contents->values;
    values[0].u = id;
    values[1].u = hash;
    values[2].u = ~id;
    values[3].u = hash >> 56;
    contents->kind = kind_of(id % (1ULL << WRITER_SHIFT));
    contents->count = contents->kind == GCT_EV_copy        ? 4
                      : contents->kind == GCT_EV_heap_size ? 1
                                                           : 2;
    if (contents->kind == GCT_EV_type_name)
        values[1].text = letters + hash % sizeof letters;
    if (contents->kind == GCT_EV_cpu_sample) {
        contents->list = (struct gct_u64_list){contents->items, 1 + (hash >> 32) % MAX_ITEMS};
        for (size_t i = 0; i < contents->list.count; i++)
            contents->items[i] = id + i * hash;
        values[0].list = values[1].list = &contents->list;
    }
}

void emit_numbered(unsigned writer, uint64_t number)
{
    struct contents contents;
    make_contents(&contents, (uint64_t)writer << WRITER_SHIFT | number);
    const gct_value *values = contents.values;
    if (contents.kind == GCT_EV_copy)
        gct_emit_copy((void *)values[0].u, (void *)values[1].u, (void *)values[2].u, values[3].u);
    else if (contents.kind == GCT_EV_empty)
        gct_emit_empty((void *)values[0].u, values[1].u);
    else
        gct_emit(contents.kind, values, contents.count);
}

void signal_numbered(unsigned writer, uint64_t number)
{
    struct contents contents;
    make_contents(&contents, (uint64_t)writer << WRITER_SHIFT | number);
    gct_signal_emit(contents.kind, contents.values, contents.count);
}

void emit_range(unsigned writer, uint64_t first, uint64_t end)
{
    for (uint64_t number = first; number < end; number++)
        emit_numbered(writer, number);
}

uint64_t names_among(uint64_t count)
{
    return (count + NAME_PERIOD - 8) / NAME_PERIOD;
}

static bool has_contents(const struct gct_event *event, const struct contents *contents)
{
    const gct_value *values = event->as.values;
    if (event->kind == GCT_EV_type_name)
        return strcmp(values[1].text, contents->values[1].text) == 0;
    bool same = true;
    for (size_t i = 0; i < contents->count; i++) {
        if (event->kind != GCT_EV_cpu_sample)
            same &= values[i].u == contents->values[i].u;
        else
            same &= values[i].list->count == contents->list.count &&
                    memcmp(values[i].list->items, contents->items, contents->list.count * 8) == 0;
    }
    return same;
}

bool read_numbered(const struct gct_event *event, struct numbered *numbered)
{
    unsigned kind = event->kind;
    if (kind != GCT_EV_copy && kind != GCT_EV_empty && kind != GCT_EV_cpu_sample &&
        kind != GCT_EV_heap_size && kind != GCT_EV_type_name)
        return false;
    gct_value first = event->as.values[0];
    uint64_t id = kind == GCT_EV_cpu_sample ? first.list->items[0] : first.u;
    struct contents contents;
    make_contents(&contents, id);
    if (id >> WRITER_SHIFT >= MAX_WRITERS || contents.kind != kind ||
        !has_contents(event, &contents))
        fail_msg("entry %" PRIu64 " is torn", event->entry);
    *numbered = (struct numbered){(unsigned)(id >> WRITER_SHIFT), id % (1ULL << WRITER_SHIFT)};
    return true;
}

static void tally_event(struct tally *tally, const struct gct_event *event)
{
    struct numbered numbered;
    tally->waits += event->kind == GCT_EV_recorder_wait;
    if (!read_numbered(event, &numbered))
        return;
    struct writer_tally *writer = &tally->writers[numbered.writer];
    writer->names += event->kind == GCT_EV_type_name;
    if (event->entry < tally->first_entry)
        return;
    if (writer->count++ == 0) {
        writer->first = writer->end = numbered.number;
        writer->thread = event->thread;
    }
    if (numbered.number < writer->end || (numbered.number > writer->end && tally->lost == 0) ||
        event->thread != writer->thread)
        fail_msg("entry %" PRIu64 ": writer %u has number %" PRIu64 " in place of %" PRIu64
                 ", or another thread",
                 event->entry, numbered.writer, numbered.number, writer->end);
    writer->end = numbered.number + 1;
}

struct tally tally_trace(const char *path, enum gct_ending ending)
{
    struct events events = {.reader = open_whole_trace(path, ending)};
    const struct gct_trace_info *info = gct_reader_info(events.reader);
    struct tally tally = {.first_entry = info->first_entry, .lost = info->lost};
    uint64_t next_entry = tally.first_entry;
    uint64_t announced = 0;
    for (const struct gct_event *event; (event = next_event(&events));) {
        bool is_old_name = event->entry < tally.first_entry && event->kind == GCT_EV_type_name;
        if (!is_old_name && event->entry != next_entry++)
            fail_msg("entry %" PRIu64 " in place of %" PRIu64, event->entry, next_entry - 1);
        announced += event->kind == GCT_EV_lost ? event->as.lost.count : 0;
        tally_event(&tally, event);
    }
    if (tally.first_entry == 0)
        assert_int_equal(announced, tally.lost);
    assert_int_equal(gct_reader_damage_count(events.reader), 0);
    gct_reader_close(events.reader);
    return tally;
}

void assert_complete(const char *path, enum gct_ending ending, unsigned writers, uint64_t count)
{
    struct tally tally = tally_trace(path, ending);
    assert_int_equal(tally.lost, 0);
    for (unsigned writer = 0; writer < MAX_WRITERS; writer++) {
        assert_int_equal(tally.writers[writer].first, 0);
        assert_int_equal(tally.writers[writer].count, writer < writers ? count : 0);
    }
}

struct job {
    pthread_t thread;
    void (*write)(unsigned writer);
    unsigned writer;
};

static void *run_job(void *argument)
{
    const struct job *job = argument;
    job->write(job->writer);
    return NULL;
}

void run_writers(unsigned count, void (*write)(unsigned writer))
{
    struct job jobs[MAX_WRITERS];
    for (unsigned i = 0; i < count; i++) {
        jobs[i] = (struct job){.write = write, .writer = i};
        assert_int_equal(pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]), 0);
    }
    for (unsigned i = 0; i < count; i++)
        pthread_join(jobs[i].thread, NULL);
}
