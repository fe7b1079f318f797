/* Keeps the origins, and sorts them into parts and rows; see rows.h. */
#include "analyze/live/rows.h"

#include "analyze/profile/allocations.h"
#include "base/rounding.h"
#include "trace/sites.h"

#include <inttypes.h>

#define CACHE_SLOTS 4096U

enum source { SAMPLE, REPEATED_SAMPLE, ALLOC_EVENT, SOURCES };

/* This has no padding, so it is compared as bytes. */
struct origin_key {
    struct gct_birth_ids ids;
    const char *site; /* NULL unless the sites come from calls */
    uint64_t source;
    uint64_t named_from; /* the first entry at which the vtable has its name */
};

struct origin {
    struct origin_key key;
    uint64_t entry; /* of one of its events */
    struct part *part;
    const struct gct_attribution *whole_stack; /* NULL until it is needed */

    struct gct_live_sums sums;
    double held_bytes;
    uint64_t held_round; /* the bytes are 0 unless this is that of the rows */
};

struct part {
    const char *type;
    const struct gct_attribution *code; /* NULL unless the rows are split by code */
    struct gct_row *row;
    GPtrArray *origins;
    struct gct_live_sums
        sums[SOURCES]; /* of its origins, which are far too many to add up for each view */
    uint64_t bytes;    /* those that count, as of gct_rows_sum */
    bool is_batched;
};

/* All that depends on the names, and is made anew when they change. */
struct grouping {
    gct_attributions *attributions;
    gct_attributions *whole_stacks;
    GHashTable *frames;      /* of each attribution in `whole_stacks` that has been shown */
    GHashTable *part_by_key; /* owns the parts */
    GHashTable *row_by_key;
    GPtrArray *nameless; /* the origins whose type or site is unknown */
};

struct gct_rows {
    const struct gct_context *context;
    enum gct_allocs_by by;
    bool counts_alloc_events;
    enum gct_names_change change; /* the greatest since the last grouping */

    GHashTable *origin_set;
    GPtrArray *origins; /* owns them */
    GPtrArray *list;    /* owns the rows */
    uint64_t next_key;
    uint64_t held_round;
    struct grouping grouping;
    GStringChunk *texts;

    /* The cache saves a search for the type's name and a hash look-up for nearly every event. */
    struct cached_origin {
        struct origin *origin;
        uint64_t last_entry;
    } cache[CACHE_SLOTS];
};

static guint hash_ids(const struct origin_key *key)
{
    uint64_t mixed =
        (key->ids.vtable + key->ids.stack * 37 + (uintptr_t)key->site) * 3 + key->source;
    return (guint)(mixed * 0x9e3779b97f4a7c15U >> 32);
}

static guint hash_origin(const void *key)
{
    return hash_ids(key) ^ (guint)((const struct origin_key *)key)->named_from;
}

static gboolean is_same_origin(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct origin_key)) == 0;
}

static void free_part(void *part)
{
    g_ptr_array_unref(((struct part *)part)->origins);
    g_free(part);
}

static void free_row(void *data)
{
    struct gct_row *row = data;
    for (unsigned i = 0; i < GCT_HISTORIES; i++)
        g_free(row->readings[i]);
    g_ptr_array_unref(row->parts);
    g_free(row);
}

static guint hash_part(const void *data)
{
    const struct part *part = data;
    return g_direct_hash(part->type) * 31 + g_direct_hash(part->code);
}

static gboolean is_same_part(const void *left, const void *right)
{
    const struct part *a = left;
    const struct part *b = right;
    return a->type == b->type && a->code == b->code;
}

static struct grouping new_grouping(const gct_rows *rows)
{
    const gct_names *names = rows->context->names;
    return (struct grouping){
        .attributions = gct_attributions_new(names, rows->by == GCT_ALLOCS_BY_STACK),
        .whole_stacks = gct_attributions_new(names, true),
        .frames = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .part_by_key = g_hash_table_new_full(hash_part, is_same_part, free_part, NULL),
        .row_by_key = gct_group_table_new(),
        .nameless = g_ptr_array_new()};
}

static void clear_grouping(struct grouping *grouping)
{
    gct_attributions_free(grouping->attributions);
    gct_attributions_free(grouping->whole_stacks);
    g_hash_table_unref(grouping->frames);
    g_hash_table_unref(grouping->part_by_key);
    g_hash_table_unref(grouping->row_by_key);
    g_ptr_array_unref(grouping->nameless);
}

gct_rows *gct_rows_new(const struct gct_context *context, enum gct_allocs_by by)
{
    gct_rows *rows = g_new0(gct_rows, 1);
    rows->context = context;
    rows->by = by;
    rows->origin_set = g_hash_table_new(hash_origin, is_same_origin);
    rows->origins = g_ptr_array_new_with_free_func(g_free);
    rows->list = g_ptr_array_new_with_free_func(free_row);
    rows->grouping = new_grouping(rows);
    rows->texts = g_string_chunk_new(256);
    return rows;
}

void gct_rows_free(gct_rows *rows)
{
    clear_grouping(&rows->grouping);
    g_hash_table_unref(rows->origin_set);
    g_ptr_array_unref(rows->origins);
    g_ptr_array_unref(rows->list);
    g_string_chunk_free(rows->texts);
    g_free(rows);
}

/* Grouping. */

static const char *type_of(const gct_rows *rows, const struct origin *origin)
{
    return gct_names_find(rows->context->names, GCT_NAMES_TYPE, origin->key.ids.vtable,
                          origin->entry)
        .text;
}

static const struct gct_attribution *attribute(const gct_rows *rows, gct_attributions *attributions,
                                               const struct origin_key *key)
{
    return key->site ? gct_attribute_to_site(
                           attributions, gct_names_location_named(rows->context->names, key->site))
                     : gct_attribute(attributions, key->ids.vtable, key->ids.stack);
}

/* A row that has no parts is left from the last grouping. Taking it over keeps its history. */
static struct gct_row *find_row(gct_rows *rows, const struct part *part, struct gct_row *former)
{
    struct gct_group_key key =
        gct_group_key_of(rows->context->names, rows->by, part->type,
                         part->code ? *part->code : (struct gct_attribution){0});
    struct gct_row *row = g_hash_table_lookup(rows->grouping.row_by_key, &key);
    if (row)
        return row;
    row = former;
    if (!row || row->parts->len > 0) {
        row = g_memdup2(&(struct gct_row){.key = ++rows->next_key, .parts = g_ptr_array_new()},
                        sizeof *row);
        g_ptr_array_add(rows->list, row);
    }
    g_hash_table_insert(rows->grouping.row_by_key, g_memdup2(&key, sizeof key), row);
    return row;
}

static void place_origin(gct_rows *rows, struct origin *origin, struct gct_row *former)
{
    struct grouping *grouping = &rows->grouping;
    struct part wanted = {
        .type = type_of(rows, origin),
        .code =
            gct_is_by_code(rows->by) ? attribute(rows, grouping->attributions, &origin->key) : NULL,
        .is_batched = gct_site_of_vtable(rows->context->names, origin->key.ids.vtable).is_batched};
    if (!wanted.type || (wanted.code && !wanted.code->site))
        g_ptr_array_add(grouping->nameless, origin);
    if (!wanted.type) {
        g_autofree char *address = g_strdup_printf("0x%" PRIx64, origin->key.ids.vtable);
        wanted.type = g_string_chunk_insert_const(rows->texts, address);
    }
    struct part *part = g_hash_table_lookup(grouping->part_by_key, &wanted);
    if (!part) {
        part = g_memdup2(&wanted, sizeof wanted);
        part->origins = g_ptr_array_new();
        part->row = find_row(rows, part, former);
        g_ptr_array_add(part->row->parts, part);
        g_hash_table_add(grouping->part_by_key, part);
    }
    g_ptr_array_add(part->origins, origin);
    gct_live_sums_merge(&part->sums[origin->key.source], &origin->sums);
    origin->part = part;
    origin->whole_stack = NULL;
}

static void regroup(gct_rows *rows)
{
    struct grouping former = rows->grouping;
    rows->grouping = new_grouping(rows);
    for (guint i = 0; i < rows->list->len; i++)
        g_ptr_array_set_size(((struct gct_row *)rows->list->pdata[i])->parts, 0);
    for (guint i = 0; i < rows->origins->len; i++) {
        struct origin *origin = rows->origins->pdata[i];
        place_origin(rows, origin, origin->part->row);
    }
    clear_grouping(&former);
    for (guint i = rows->list->len; i-- > 0;)
        if (((struct gct_row *)rows->list->pdata[i])->parts->len == 0)
            g_ptr_array_remove_index_fast(rows->list, i);
}

static bool has_gained_name(const gct_rows *rows)
{
    const gct_names *names = rows->context->names;
    for (guint i = 0; i < rows->grouping.nameless->len; i++) {
        const struct origin *origin = rows->grouping.nameless->pdata[i];
        const struct gct_birth_ids *ids = &origin->key.ids;
        const char *type = type_of(rows, origin);
        const struct gct_attribution *code = origin->part->code;
        if (type && type != origin->part->type)
            return true;
        if (code && !code->site &&
            (ids->stack ? gct_site_location(names, ids->stack)
                        : gct_site_of_vtable(names, ids->vtable).location))
            return true;
    }
    return false;
}

const GPtrArray *gct_rows_list(gct_rows *rows)
{
    if (rows->change == GCT_NAMES_REVISED ||
        (rows->change == GCT_NAMES_ADDED && has_gained_name(rows)))
        regroup(rows);
    rows->change = GCT_NAMES_SAME;
    return rows->list;
}

void gct_rows_note_names(gct_rows *rows, enum gct_names_change change)
{
    const struct gct_context *context = rows->context;
    rows->counts_alloc_events = gct_counts_alloc_events(context, rows->by);
    rows->change = MAX(rows->change, change);
    if (change != GCT_NAMES_SAME)
        memset(rows->cache, 0, sizeof rows->cache);
}

bool gct_rows_use_alloc_events(const gct_rows *rows)
{
    return rows->counts_alloc_events;
}

/* Adding events and samples. */

static struct origin *find_origin(gct_rows *rows, struct origin_key key, uint64_t entry)
{
    struct cached_origin *cached = &rows->cache[hash_ids(&key) % CACHE_SLOTS];
    if (cached->origin) {
        key.named_from = cached->origin->key.named_from;
        if (entry >= key.named_from && entry <= cached->last_entry &&
            is_same_origin(&key, cached->origin))
            return cached->origin;
    }
    struct gct_name type =
        gct_names_find(rows->context->names, GCT_NAMES_TYPE, key.ids.vtable, entry);
    key.named_from = type.first_entry;
    struct origin *origin = g_hash_table_lookup(rows->origin_set, &key);
    if (!origin) {
        origin = g_memdup2(&(struct origin){.key = key, .entry = entry}, sizeof *origin);
        g_hash_table_add(rows->origin_set, origin);
        g_ptr_array_add(rows->origins, origin);
        place_origin(rows, origin, NULL);
    }
    *cached = (struct cached_origin){origin, type.last_entry};
    return origin;
}

static bool is_counted(const gct_rows *rows, uint64_t source)
{
    return source != (rows->counts_alloc_events ? REPEATED_SAMPLE : ALLOC_EVENT);
}

uint64_t gct_rows_add(gct_rows *rows, const struct gct_event *event, const char *site,
                      bool is_repeated)
{
    const struct gct_alloc_sample_fields *sample = &event->as.alloc_sample;
    const struct gct_alloc_fields *alloc = &event->as.alloc;
    bool is_sample = event->kind == GCT_EV_alloc_sample;
    struct gct_added_allocation added =
        is_sample ? gct_sampled_allocation(sample)
                  : (struct gct_added_allocation){.bytes = alloc->size, .objects = 1};
    struct origin_key key = {{alloc->vtable, 0}, site, ALLOC_EVENT, 0};
    if (is_sample)
        key = (struct origin_key){
            {sample->vtable, sample->stack}, NULL, is_repeated ? REPEATED_SAMPLE : SAMPLE, 0};
    struct origin *origin = find_origin(rows, key, event->entry);
    gct_live_sums_add(&origin->sums, &added, event->time_ns);
    gct_live_sums_add(&origin->part->sums[key.source], &added, event->time_ns);
    return is_counted(rows, key.source) ? added.bytes : 0;
}

void gct_rows_forget_held(gct_rows *rows)
{
    rows->held_round++;
}

static double held_bytes_of(const gct_rows *rows, const struct origin *origin)
{
    return origin->held_round == rows->held_round ? origin->held_bytes : 0;
}

static void add_held_type(const gct_rows *rows, struct gct_row *row, struct gct_held_type added)
{
    if (row->held_types_round != rows->held_round)
        memset(row->held_types, 0, sizeof row->held_types);
    row->held_types_round = rows->held_round;
    for (unsigned i = 0; i < GCT_MAX_HELD_TYPES; i++) {
        struct gct_held_type *type = &row->held_types[i];
        if (type->bytes == 0 || type->vtable == added.vtable) {
            *type = (struct gct_held_type){added.vtable, type->bytes + added.bytes};
            return;
        }
    }
}

struct gct_row *gct_rows_add_held(gct_rows *rows, const struct gct_held_sample *sample)
{
    if (!*sample->note)
        *sample->note =
            find_origin(rows, (struct origin_key){.ids = gct_ids_of_birth(sample->birth)},
                        sample->birth->entry);
    struct origin *origin = *sample->note;
    origin->held_bytes = held_bytes_of(rows, origin) + sample->amount.bytes;
    origin->held_round = rows->held_round;
    uint64_t vtable = sample->vtable == origin->key.ids.vtable ? 0 : sample->vtable;
    add_held_type(rows, origin->part->row, (struct gct_held_type){vtable, sample->amount.bytes});
    return origin->part->row;
}

static void sum_part(const gct_rows *rows, struct part *part, uint64_t now_ns,
                     struct gct_row_totals *totals)
{
    struct gct_row *row = part->row;
    struct gct_live_sums counted = {0};
    for (enum source source = 0; source < SOURCES; source++) {
        const struct gct_live_sums *sums = &part->sums[source];
        row->last_allocation_ns = MAX(row->last_allocation_ns, sums->last_ns);
        if (sums->events == 0 || !is_counted(rows, source))
            continue;
        gct_live_sums_merge(&counted, sums);
        totals->samples += source != ALLOC_EVENT ? sums->events : 0;
    }
    part->bytes = counted.bytes;
    row->allocated_bytes += counted.bytes;
    row->allocated_count += gct_rounded_objects(counted.objects, counted.object_fractions);
    row->recent_bytes += gct_recent_bytes_of(&counted, now_ns);
    totals->has_batches |= part->is_batched && part->bytes > 0;
    totals->has_lines |= part->code && part->code->site && part->code->site->line > 0;
}

struct gct_row_totals gct_rows_sum(gct_rows *rows, uint64_t now_ns)
{
    struct gct_row_totals totals = {0};
    const GPtrArray *list = gct_rows_list(rows);
    for (guint i = 0; i < list->len; i++) {
        struct gct_row *row = list->pdata[i];
        row->allocated_bytes = row->allocated_count = row->recent_bytes = row->last_allocation_ns =
            0;
        for (guint k = 0; k < row->parts->len; k++)
            sum_part(rows, row->parts->pdata[k], now_ns, &totals);
    }
    return totals;
}

/* The description of a row. */

struct stack_sums {
    const struct gct_attribution *code;
    uint64_t allocated_bytes;
    double held_bytes;
};

static int compare_stacks(const void *left, const void *right)
{
    const struct stack_sums *a = left;
    const struct stack_sums *b = right;
    int order = gct_order_doubles(b->held_bytes, a->held_bytes);
    return order ? order : gct_order(b->allocated_bytes, a->allocated_bytes);
}

static void add_stacks_of_part(gct_rows *rows, const struct part *part, gct_keyed_array *stacks)
{
    for (guint i = 0; i < part->origins->len; i++) {
        struct origin *origin = part->origins->pdata[i];
        uint64_t bytes = is_counted(rows, origin->key.source) ? origin->sums.bytes : 0;
        if (bytes == 0 && held_bytes_of(rows, origin) == 0)
            continue;
        if (!origin->whole_stack)
            origin->whole_stack = attribute(rows, rows->grouping.whole_stacks, &origin->key);
        if (!origin->whole_stack->site && origin->whole_stack->stack == 0)
            continue;
        struct stack_sums *sums = gct_keyed_item(stacks, (uintptr_t)origin->whole_stack);
        sums->code = origin->whole_stack;
        sums->allocated_bytes += bytes;
        sums->held_bytes += held_bytes_of(rows, origin);
    }
}

static GPtrArray *copy_frames(gct_rows *rows, const struct gct_attribution *code,
                              gct_live_view *view)
{
    GPtrArray *frames = g_hash_table_lookup(rows->grouping.frames, code);
    if (!frames) {
        frames = gct_shown_frames(rows->context->names, code->stack, GCT_MAX_SHOWN_FRAMES);
        if (frames->len == 0 && code->site)
            g_ptr_array_add(frames, (void *)code->site);
        g_hash_table_insert(rows->grouping.frames, (void *)code, frames);
    }
    GPtrArray *copy = g_ptr_array_sized_new(frames->len);
    for (guint i = 0; i < frames->len; i++)
        g_ptr_array_add(copy, (void *)gct_live_view_location(view, frames->pdata[i]));
    return copy;
}

static void describe_stacks(gct_rows *rows, const struct gct_row *row, gct_live_view *view,
                            struct gct_live_row *shown)
{
    g_auto(gct_keyed_array) stacks = gct_keyed_array_new(sizeof(struct stack_sums));
    for (guint i = 0; i < row->parts->len; i++)
        add_stacks_of_part(rows, row->parts->pdata[i], &stacks);
    g_array_sort(stacks.items, compare_stacks);
    shown->stack_count = MIN(stacks.items->len, GCT_LIVE_MAX_STACKS);
    for (unsigned i = 0; i < shown->stack_count; i++) {
        const struct stack_sums *sums = &g_array_index(stacks.items, struct stack_sums, i);
        /* The alloc events that give the row's bytes have no stacks. */
        bool knows_bytes = sums->allocated_bytes > 0 || !rows->counts_alloc_events;
        shown->stacks[i] = (struct gct_live_stack){
            copy_frames(rows, sums->code, view),
            knows_bytes ? sums->allocated_bytes : GCT_LIVE_UNKNOWN,
            shown->held_bytes == GCT_LIVE_UNKNOWN ? GCT_LIVE_UNKNOWN
                                                  : gct_rounded(sums->held_bytes)};
    }
}

static const char *held_type_of(const gct_rows *rows, const struct gct_row *row)
{
    struct gct_held_type largest = {0};
    for (unsigned i = 0; i < GCT_MAX_HELD_TYPES; i++)
        if (row->held_types[i].bytes > largest.bytes)
            largest = row->held_types[i];
    return largest.vtable
               ? gct_names_find(rows->context->names, GCT_NAMES_TYPE, largest.vtable, UINT64_MAX)
                     .text
               : NULL;
}

void gct_rows_describe(gct_rows *rows, const struct gct_row *row, gct_live_view *view,
                       struct gct_live_row *shown)
{
    const struct part *largest = row->parts->pdata[0];
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < row->parts->len; i++) {
        const struct part *part = row->parts->pdata[i];
        if (part->bytes > largest->bytes ||
            (part->bytes == largest->bytes && strcmp(part->type, largest->type) < 0))
            largest = part;
        if (part->code && part->bytes > 0)
            g_hash_table_add(lines, (void *)part->code->site);
    }
    shown->type = gct_live_view_text(view, largest->type);
    shown->held_type = gct_live_view_text(view, held_type_of(rows, row));
    shown->site = gct_live_view_location(view, largest->code ? largest->code->site : NULL);
    shown->other_lines = MAX(g_hash_table_size(lines), 1) - 1;
    describe_stacks(rows, row, view, shown);
}
