/* Parses and checks the settings of a recording. */
#include "record/settings.h"

#include "base/words.h"
#include "event/schema.h"
#include "record/os.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const gct_stacks_words[] = {"sampled", "all", NULL};
const char *const gct_order_words[] = {"epoch", "exact", NULL};
const char *const gct_on_full_words[] = {"wait", "drop", NULL};
const char *const gct_heap_words[] = {"off",     "major", "period", "exit",
                                      "request", "auto",  "size",   NULL};
static const char *const drain_words[] = {"write", "discard", NULL};

enum key { OUTPUT, LEVEL, STACKS, LIMIT, ORDER, ON_FULL, RUN, DRAIN, CALLS, CALL_DEPTH, CPU, HEAP };
static const char *const key_words[] = {"output",  "level", "stacks", "limit", "order",
                                        "on-full", "run",   "drain",  "calls", "call-depth",
                                        "cpu",     "heap",  NULL};

static int find_word(const char *const *words, const char *word)
{
    return gct_find_word(words, word, strlen(word));
}

static const char *set_output(struct gct_settings *settings, const char *path)
{
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof settings->output)
        return "the output must be a path of 1 to 4095 bytes";
    if (strcmp(path, "-") == 0)
        return "the output must be a regular file, not standard output";
    memcpy(settings->output, path, length + 1);
    return NULL;
}

static const char *set_limit(struct gct_settings *settings, uint64_t bytes)
{
    if (bytes != 0 && bytes < GCT_MIN_LIMIT)
        return "the limit must be at least 128K, or 0 for none";
    settings->limit = bytes;
    return NULL;
}

static const char *set_run(struct gct_settings *settings, const char *text)
{
    char *end = NULL;
    errno = 0;
    settings->run = strtoull(text, &end, 16);
    return errno || end == text || *end ? "the run must be up to 16 hex digits" : NULL;
}

static bool is_off(const char *value)
{
    return find_word((const char *const[]){"off", NULL}, value) == 0;
}

static const char *set_calls(struct gct_settings *settings, const char *filter)
{
    size_t length = strlen(filter);
    if (length == 0 || length >= sizeof settings->calls || strchr(filter, '\n'))
        return "calls must be all, off, or a filter of one line and up to 1023 bytes";
    memcpy(settings->calls, filter, length + 1);
    if (is_off(filter))
        settings->calls[0] = '\0';
    return NULL;
}

static const char *set_cpu(struct gct_settings *settings, const char *rate)
{
    return gct_parse_times(is_off(rate) ? "0" : rate, "", GCT_MAX_CPU_HZ, &settings->cpu_hz)
               ? NULL
               : "cpu must be off, or a rate of up to 1000 samples a second";
}

static const char *set_heap(struct gct_settings *settings, enum gct_heap heap, uint64_t every)
{
    if (heap == GCT_HEAP_PERIOD && (every < GCT_NS_PER_MS || every > INT64_MAX))
        return "the period between snapshots must be at least 1ms";
    if (heap == GCT_HEAP_SIZE && (every < GCT_MIN_SNAPSHOT_BYTES || every > INT64_MAX))
        return "the allocation between snapshots must be at least 64KiB";
    settings->heap = heap;
    settings->heap_every = heap == GCT_HEAP_MAJOR && every == 0 ? 1 : every;
    return NULL;
}

static const char *parse_heap(struct gct_settings *settings, const char *when)
{
    int word = find_word(gct_heap_words, when);
    unsigned collections = 0;
    uint64_t period_ns = 0;
    uint64_t bytes = 0;
    if (word >= 0 && word != GCT_HEAP_PERIOD && word != GCT_HEAP_SIZE)
        return set_heap(settings, (enum gct_heap)word, 0);
    if (gct_parse_times(when, "gc", INT_MAX, &collections) && collections > 0)
        return set_heap(settings, GCT_HEAP_MAJOR, collections);
    bool is_period = gct_parse_duration(when, &period_ns);
    /* A number without a unit could as well count collections or seconds. */
    bool is_size = when[strspn(when, "0123456789. ")] != '\0' && gct_parse_size(when, &bytes);
    if (is_period && is_size)
        return "a bare M could mean minutes or megabytes; write min for a period, as in 100min, or "
               "MiB for a size, as in 100MiB";
    if (is_period)
        return set_heap(settings, GCT_HEAP_PERIOD, period_ns);
    if (is_size)
        return set_heap(settings, GCT_HEAP_SIZE, bytes);
    return "heap must be auto, major, a number of major collections such as 5gc, a period such as "
           "30s, a size such as 256MiB, exit, request or off";
}

const char *gct_settings_from_config(struct gct_settings *settings, const struct gct_config *config)
{
    if ((unsigned)config->level > GCT_LEVEL_OBJECTS || (unsigned)config->stacks > GCT_STACKS_ALL ||
        (unsigned)config->order > GCT_ORDER_EXACT || (unsigned)config->on_full > GCT_ON_FULL_DROP ||
        (unsigned)config->heap > GCT_HEAP_SIZE)
        return "level, stacks, order, on_full or heap is out of range";
    if (config->cpu_hz > GCT_MAX_CPU_HZ)
        return "cpu_hz must be at most 1000";
    *settings = (struct gct_settings){
        .level = config->level == GCT_LEVEL_DEFAULT ? GCT_LEVEL_SAMPLED : config->level,
        .stacks = config->stacks,
        .order = config->order,
        .on_full = config->on_full,
        .run = config->run,
        .discard = config->discard,
        .call_depth = config->call_depth,
        .cpu_hz = config->cpu_hz,
    };
    if (config->runtime)
        (void)snprintf(settings->runtime, sizeof settings->runtime, "%s", config->runtime);
    const char *problem = set_limit(settings, config->limit);
    if (!problem)
        problem = set_heap(settings, config->heap, config->heap_every);
    if (!problem && config->calls)
        problem = set_calls(settings, config->calls);
    return problem ? problem
                   : set_output(settings, config->output ? config->output : GCT_DEFAULT_OUTPUT);
}

struct gct_config gct_settings_as_config(const struct gct_settings *settings)
{
    return (struct gct_config){
        .output = settings->output,
        .level = settings->level,
        .stacks = settings->stacks,
        .order = settings->order,
        .on_full = settings->on_full,
        .limit = settings->limit,
        .run = settings->run,
        .runtime = settings->runtime,
        .discard = settings->discard,
        .calls = *settings->calls ? settings->calls : NULL,
        .call_depth = settings->call_depth,
        .cpu_hz = settings->cpu_hz,
        .heap = settings->heap,
        .heap_every = settings->heap_every,
    };
}

const char *gct_settings_bare_value(const char *key)
{
    int word = find_word(key_words, key);
    if (word == CALLS)
        return GCT_ALL_CALLS;
    if (word == HEAP)
        return gct_heap_words[GCT_HEAP_AUTO];
    return word == CPU ? GCT_DEFAULT_CPU_HZ : NULL;
}

const char *gct_settings_set(struct gct_settings *settings, const char *key, const char *value)
{
    int word = -1;
    uint64_t bytes = 0;
    switch (find_word(key_words, key)) {
    case OUTPUT:
        return set_output(settings, value);
    case LEVEL:
        word = find_word(gct_level_words, value);
        settings->level = (enum gct_level)word;
        return word < GCT_LEVEL_GC ? "the level must be gc, sampled or objects" : NULL;
    case STACKS:
        word = find_word(gct_stacks_words, value);
        settings->stacks = (enum gct_stacks)word;
        return word < 0 ? "stacks must be sampled or all" : NULL;
    case LIMIT:
        return gct_parse_size(value, &bytes) ? set_limit(settings, bytes)
                                             : "the limit must be a size, such as 100M or 1.5GiB";
    case ORDER:
        word = find_word(gct_order_words, value);
        settings->order = (enum gct_order)word;
        return word < 0 ? "the order must be epoch or exact" : NULL;
    case ON_FULL:
        word = find_word(gct_on_full_words, value);
        settings->on_full = (enum gct_on_full)word;
        return word < 0 ? "on-full must be wait or drop" : NULL;
    case RUN:
        return set_run(settings, value);
    case DRAIN:
        word = find_word(drain_words, value);
        settings->discard = word == 1;
        return word < 0 ? "the drain must be write or discard" : NULL;
    case CALLS:
        return set_calls(settings, value);
    case CALL_DEPTH:
        return gct_parse_times(value, "", INT_MAX, &settings->call_depth)
                   ? NULL
                   : "the call depth must be a number, or 0 for no limit";
    case CPU:
        return set_cpu(settings, value);
    case HEAP:
        return parse_heap(settings, value);
    default:
        return "the keys are output, level, stacks, calls, call-depth, cpu, heap, limit, order, "
               "on-full, run and drain";
    }
}

static const char *set_item(struct gct_settings *settings, char *item)
{
    char *equals = strchr(item, '=');
    if (!equals) {
        const char *value = gct_settings_bare_value(item);
        return value ? gct_settings_set(settings, item, value)
                     : "settings have the form key=value, and a comma in a value is written \\,";
    }
    *equals = '\0';
    const char *problem = gct_settings_set(settings, item, equals + 1);
    *equals = '=';
    return problem;
}

/* Copies the next item without its escapes. Returns false if it does not fit. */
static bool take_item(const char **text, char *item, size_t item_size)
{
    size_t length = 0;
    const char *at = *text + strspn(*text, " ");
    for (; *at && *at != ',' && length + 1 < item_size; at++) {
        at += at[0] == '\\' && at[1];
        item[length++] = *at;
    }
    item[length] = '\0';
    *text = at + (*at == ',');
    return !*at || *at == ',';
}

const char *gct_settings_parse(struct gct_settings *settings, const char *text, char *item,
                               size_t item_size)
{
    while (*text) {
        if (!take_item(&text, item, item_size))
            return "it is too long";
        const char *problem = *item ? set_item(settings, item) : NULL;
        if (problem)
            return problem;
    }
    return NULL;
}
