/* Numbers the keys of the kept cells, and writes their labels and their sums. */
#include "output/html/series_data.h"

#define HEAD_BYTES 200U    /* of the names in the series' object */
#define BYTES_PER_KEY 8U   /* in `groups` and `cuts` */
#define BYTES_PER_SLICE 2U /* for the number of its cells */

enum cut { WHOLE, CUT_WHERE_ABSENT, CUT_ANYWHERE };

static size_t size_of_numbers(const uint64_t *numbers, size_t count)
{
    size_t bytes = count;
    for (size_t i = 0; i < count; i++)
        for (uint64_t rest = numbers[i] >> 7; rest > 0; rest >>= 7)
            bytes++;
    return bytes;
}

static void append_numbers(GByteArray *bytes, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t rest = numbers[i];
        for (; rest >= 0x80; rest >>= 7)
            g_byte_array_append(bytes, &(guint8){(guint8)(rest | 0x80)}, 1);
        g_byte_array_append(bytes, &(guint8){(guint8)rest}, 1);
    }
}

static const uint64_t *remainder_of(const gct_sliced_sums *sums, size_t slice)
{
    return &sums->remainders[slice * sums->width];
}

gct_series_data *gct_series_data_new(const struct gct_page_series *source, gct_sliced_sums *sums,
                                     gct_page_texts *texts)
{
    gct_series_data series = {.source = source,
                              .sums = sums,
                              .texts = texts,
                              .is_kept = g_new0(bool, gct_slice_cell_count(sums)),
                              .keys = gct_numbering_new(),
                              .frames = gct_numbering_new(),
                              .labels = g_string_new(NULL),
                              .nodes = g_byte_array_new(),
                              .cell_bytes = BYTES_PER_SLICE * sums->slice_count};
    series.label_types = gct_encode_table_head(series.labels, source->labels);
    if (source->nodes)
        gct_numbering_add(&series.keys, 0);
    for (size_t slice = 0; slice < sums->slice_count; slice++)
        if (sums->has_remainder[slice])
            series.cell_bytes += size_of_numbers(remainder_of(sums, slice), sums->width);
    return g_memdup2(&series, sizeof series);
}

void gct_series_data_free(gct_series_data *series)
{
    g_byte_array_unref(series->nodes);
    g_free(series->label_types);
    g_string_free(series->labels, TRUE);
    gct_numbering_clear(&series->frames);
    gct_numbering_clear(&series->keys);
    g_free(series->is_kept);
    gct_sliced_sums_free(series->sums);
    g_free(series);
}

size_t gct_series_data_size(const gct_series_data *series)
{
    return HEAD_BYTES + series->labels->len + (series->nodes->len + series->cell_bytes) * 4 / 3 +
           (series->source->nodes ? 0 : (size_t)series->keys.count * BYTES_PER_KEY);
}

/* No remainder is larger than the total of its slice. */
void gct_series_data_reserve_remainders(gct_series_data *series)
{
    const gct_sliced_sums *sums = series->sums;
    g_autoptr(gct_sliced_sums) totals = gct_sliced_sums_new(sums->slice_count, sums->width, 0);
    for (guint i = 0; i < gct_slice_cell_count(sums); i++)
        gct_add_to_remainder(totals, gct_slice_cell_at(sums, i));
    for (size_t slice = 0; slice < sums->slice_count; slice++)
        if (totals->has_remainder[slice])
            series->cell_bytes += size_of_numbers(remainder_of(totals, slice), sums->width);
}

static bool is_amount(enum gct_cell_type type)
{
    return type == GCT_CELL_COUNT || type == GCT_CELL_BYTES || type == GCT_CELL_DURATION ||
           type == GCT_CELL_FRACTION;
}

static void append_label(gct_series_data *series, uint32_t row, bool is_first)
{
    const struct gct_table *table = series->source->labels;
    GString *out = g_string_append(series->labels, is_first ? "[" : ",[");
    const char *comma = "";
    for (size_t i = 0; i < table->column_count; i++) {
        enum gct_cell_type type = series->label_types[i];
        if (type == GCT_CELL_NONE || is_amount(type))
            continue;
        gct_encode_cell(g_string_append(out, comma), series->texts, gct_table_row(table, row)[i],
                        type);
        comma = ",";
    }
    g_string_append_c(out, ']');
}

static const struct gct_series_node *node_at(const gct_series_data *series, uint32_t key)
{
    return &g_array_index(series->source->nodes, struct gct_series_node, key);
}

static size_t size_with_texts(const gct_series_data *series)
{
    return gct_series_data_size(series) + series->texts->list->len;
}

/* Adds the stack, after those of its callers that the page lacks. */
static bool add_stack(gct_series_data *series, uint32_t key, size_t room)
{
    size_t limit = size_with_texts(series) + room;
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (; gct_numbering_find(&series->keys, key) == GCT_NONE; key = node_at(series, key)->caller)
        g_array_append_val(missing, key);
    for (guint i = missing->len; i-- > 0;) {
        if (size_with_texts(series) >= limit)
            return false;
        key = g_array_index(missing, uint32_t, i);
        const struct gct_series_node *node = node_at(series, key);
        if (gct_numbering_find(&series->frames, node->label) == GCT_NONE)
            append_label(series, node->label, gct_numbering_add(&series->frames, node->label) == 0);
        uint32_t number = gct_numbering_add(&series->keys, key);
        append_numbers(series->nodes,
                       (uint64_t[]){number - gct_numbering_find(&series->keys, node->caller),
                                    gct_numbering_find(&series->frames, node->label)},
                       2);
    }
    return true;
}

bool gct_series_data_keep(gct_series_data *series, guint index, size_t room)
{
    if (series->is_kept[index])
        return true;
    if (room == 0)
        return false;
    const struct gct_slice_cell *cell = gct_slice_cell_at(series->sums, index);
    if (gct_numbering_find(&series->keys, cell->key) == GCT_NONE) {
        if (!series->source->nodes)
            append_label(series, cell->key, gct_numbering_add(&series->keys, cell->key) == 0);
        else if (!add_stack(series, cell->key, room))
            return false;
    }
    series->cell_bytes +=
        size_of_numbers(&(uint64_t){gct_numbering_find(&series->keys, cell->key)}, 1) +
        size_of_numbers(cell->sums, series->sums->width);
    return series->is_kept[index] = true;
}

static void append_base64(GString *out, const char *name, const GByteArray *bytes)
{
    g_autofree char *text = g_base64_encode(bytes->data, bytes->len);
    g_string_append_printf(out, ",\n\"%s\":\"%s\"", name, text);
}

static void append_cells(GString *out, gct_series_data *series)
{
    gct_sliced_sums *sums = series->sums;
    /* The kept cells of each slice form a linked list. */
    g_autofree uint32_t *first = gct_new_nones(sums->slice_count);
    g_autofree uint32_t *next = gct_new_nones(gct_slice_cell_count(sums));
    for (guint i = gct_slice_cell_count(sums); i-- > 0;) {
        const struct gct_slice_cell *cell = gct_slice_cell_at(sums, i);
        if (series->is_kept[i]) {
            next[i] = first[cell->slice];
            first[cell->slice] = i;
        } else {
            gct_add_to_remainder(sums, cell);
        }
    }
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (size_t slice = 0; slice < sums->slice_count; slice++) {
        uint64_t head = sums->has_remainder[slice];
        for (uint32_t i = first[slice]; i != GCT_NONE; i = next[i])
            head += 2;
        append_numbers(bytes, &head, 1);
        append_numbers(bytes, remainder_of(sums, slice), head % 2 * sums->width);
        for (uint32_t i = first[slice]; i != GCT_NONE; i = next[i]) {
            const struct gct_slice_cell *cell = gct_slice_cell_at(sums, i);
            append_numbers(bytes, &(uint64_t){gct_numbering_find(&series->keys, cell->key)}, 1);
            append_numbers(bytes, cell->sums, sums->width);
        }
    }
    append_base64(out, "cells", bytes);
}

static uint32_t group_of(const gct_series_data *series, uint32_t key)
{
    const GArray *groups = series->source->groups;
    return groups ? g_array_index(groups, uint32_t, key) : key;
}

static void append_groups_and_cuts(GString *out, const gct_series_data *series)
{
    const gct_sliced_sums *sums = series->sums;
    size_t key_count = gct_table_row_count(series->source->labels);
    guint8 *cuts = g_new0(guint8, key_count);
    guint *cut_keys = g_new0(guint, key_count); /* for each group */
    uint32_t *shown = g_new0(uint32_t, series->keys.count);
    for (guint i = 0; i < gct_slice_cell_count(sums); i++)
        if (!series->is_kept[i])
            cuts[gct_slice_cell_at(sums, i)->key] = CUT_WHERE_ABSENT;
    for (uint32_t key = 0; key < sums->keys->len; key++) {
        cuts[key] = gct_slice_key_at(sums, key)->was_cut ? CUT_ANYWHERE : cuts[key];
        cut_keys[group_of(series, key)] += cuts[key] != WHOLE;
        if (gct_numbering_find(&series->keys, key) != GCT_NONE)
            shown[gct_numbering_find(&series->keys, key)] = key;
    }
    g_string_append(out, ",\n\"groups\":[");
    for (uint32_t i = 0; i < series->keys.count; i++)
        g_string_append_printf(out, "%s%u", i ? "," : "", group_of(series, shown[i]));
    g_string_append(out, "],\"cuts\":\"");
    for (uint32_t i = 0; i < series->keys.count; i++) {
        uint32_t key = shown[i];
        bool lacks_other_key = cut_keys[group_of(series, key)] > (cuts[key] != WHOLE);
        g_string_append_c(out, (char)('0' + (lacks_other_key ? CUT_ANYWHERE : cuts[key])));
    }
    g_string_append_c(out, '"');
    g_free(shown);
    g_free(cut_keys);
    g_free(cuts);
}

void gct_encode_series(GString *out, gct_series_data *series)
{
    g_string_append_printf(out, "\"%s\":{\"sums\":\"%s\",\"labels\":%s],\"omitted\":0}",
                           series->source->key, series->source->sum_names, series->labels->str);
    if (series->source->nodes)
        append_base64(out, "nodes", series->nodes);
    else
        append_groups_and_cuts(out, series);
    append_cells(out, series);
    g_string_append_c(out, '}');
}
