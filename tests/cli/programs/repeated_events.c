/* Records loops of events, for traces that are too long to script one event at a time.
 *
 *     repeated-events OUTPUT < LOOPS
 *
 * loops.py writes the input. A loop is its number of rounds and of events, followed by the events.
 * An event is its worker, its kind, its number of fields, and the fields. The worker and each field
 * are two words: a first value and what each round adds to it, or `text` and a text without
 * spaces. */
#include <gctrail/record.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EVENTS = 64, WORD_BYTES = 256 };

struct series {
    uint64_t first;
    uint64_t increment;
    char text[WORD_BYTES]; /* empty for a number */
};

struct event {
    struct series worker;
    unsigned kind;
    size_t field_count;
    struct series fields[GCT_MAX_FIELDS];
};

/* The word is empty at the end of the input. */
static char *read_word(char word[WORD_BYTES])
{
    if (scanf("%255s", word) != 1)
        word[0] = '\0';
    return word;
}

static uint64_t read_number(void)
{
    char word[WORD_BYTES];
    return strtoull(read_word(word), NULL, 10);
}

static void read_series(struct series *series)
{
    char word[WORD_BYTES];
    *series = (struct series){.first = strtoull(read_word(word), NULL, 10)};
    if (strcmp(word, "text") == 0)
        read_word(series->text);
    else
        series->increment = read_number();
}

static void read_event(struct event *event)
{
    read_series(&event->worker);
    event->kind = (unsigned)read_number();
    event->field_count = read_number();
    if (event->field_count > GCT_MAX_FIELDS)
        abort();
    for (size_t i = 0; i < event->field_count; i++)
        read_series(&event->fields[i]);
}

static void emit(const struct event *event, uint64_t round)
{
    static uint16_t last_worker;
    uint16_t worker = (uint16_t)(event->worker.first + event->worker.increment * round);
    if (worker != last_worker)
        gct_set_worker(last_worker = worker);
    gct_value values[GCT_MAX_FIELDS];
    for (size_t i = 0; i < event->field_count; i++) {
        const struct series *field = &event->fields[i];
        values[i] = field->text[0] ? gct_text(field->text)
                                   : gct_u64(field->first + field->increment * round);
    }
    gct_emit(event->kind, values, event->field_count);
}

int main(int argc, char **argv)
{
    static struct event events[MAX_EVENTS];
    if (argc != 2 || !gct_start(&(struct gct_config){
                         .output = argv[1], .level = GCT_LEVEL_OBJECTS, .order = GCT_ORDER_EXACT}))
        return EXIT_FAILURE;
    for (uint64_t rounds = 0; (rounds = read_number()) > 0;) {
        size_t count = read_number();
        if (count > MAX_EVENTS)
            return EXIT_FAILURE;
        for (size_t i = 0; i < count; i++)
            read_event(&events[i]);
        for (uint64_t round = 0; round < rounds; round++)
            for (size_t i = 0; i < count; i++)
                emit(&events[i], round);
    }
    return EXIT_SUCCESS;
}
