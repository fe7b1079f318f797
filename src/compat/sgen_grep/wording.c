/* Compiles the template for a kind of entry into the steps that print it. */
#include "compat/sgen_grep/wording.h"

#include "event/vocabulary.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

struct exception {
    enum gct_kind kind;
    enum gct_sgen_dialect last; /* the row applies up to this dialect, unless an earlier row does */
    const char *text;
};

/* Most entries are printed as their name, followed by each field's name and value. The exceptions
 * have templates. In those, {f} prints the field f, {#f} a flag as a number, {=f} the card totals,
 * and {%f} a ratio; {?f} ends the line if f is null. */
#define EXCEPT(kind, last, text)             \
    {                                        \
        GCT_EV_##kind, GCT_SGEN_##last, text \
    }
#define STAMP "timestamp {timestamp}"
#define CARDS " {=total_major_cards}"
#define LINK " link {link} obj {obj}"
#define OBJECT " obj {obj} vtable {vtable} size {size}"
#define QUEUE " queue {queue} cursor {cursor} value {value}"
/* clang-format off */
static const struct exception exceptions[] = {
    EXCEPT(collection,               2012, "collection {index} generation {generation}"),
    EXCEPT(collection_force,         2014, "collection force generation {generation}"),
    EXCEPT(collection_begin,         2014, "collection begin {index} generation {generation}"),
    EXCEPT(collection_end,           2014, "collection end {index} generation {generation}"),
    EXCEPT(collection_end,           V2,
           "collection_end {index} generation {generation} scanned {num_scanned_objects} unique "
           "{num_unique_scanned_objects} {%num_scanned_objects}"),
    EXCEPT(concurrent_start,         2014, "concurrent start"),
    EXCEPT(concurrent_update_finish, 2014, "concurrent update or finish"),
    EXCEPT(world_stopping,           2014, "world stopping " STAMP),
    EXCEPT(world_stopped,            2014, "world stopped " STAMP CARDS),
    EXCEPT(world_stopped,            4_0,  "world_stopped " STAMP CARDS),
    EXCEPT(world_stopped,            V2,   "world_stopped generation {generation} " STAMP CARDS),
    EXCEPT(world_restarting,         2014, "world restarting generation {generation} " STAMP CARDS),
    EXCEPT(world_restarting,         V2,   "world_restarting generation {generation} " STAMP CARDS),
    EXCEPT(world_restarted,          2014, "world restarted generation {generation} " STAMP),
    EXCEPT(block_set_state,          4_2,
           "block_set_state addr {addr} size {size} old {old} new {new_}"),
    EXCEPT(thread_suspend,           2014, "thread_suspend thread {thread} ip {stopped_ip}"),
    EXCEPT(alloc_pinned,             2014, "alloc pinned" OBJECT),
    EXCEPT(alloc_degraded,           2014, "alloc degraded" OBJECT),
    EXCEPT(dislink_update,           2013, "dislink_update" LINK "{?obj} track {#track}"),
    EXCEPT(dislink_update,           4_2,
           "dislink_update" LINK " staged {#staged}{?obj} track {#track}"),
    EXCEPT(dislink_update,           V2,   "dislink_update" LINK "{?obj} track {#track}"),
    EXCEPT(dislink_update_staged,    4_2,
           "dislink_update_staged" LINK " index {index}{?obj} track {#track}"),
    EXCEPT(domain_unload_begin,      2014, "dislink_unload_begin domain {domain}"),
    EXCEPT(domain_unload_end,        2014, "dislink_unload_end domain {domain}"),
    EXCEPT(gray_enqueue,             2014, "enqueue" QUEUE),
    EXCEPT(gray_dequeue,             2014, "dequeue" QUEUE),
};
/* clang-format on */

static char *text_for(const struct gct_sgen_shape *shape)
{
    for (size_t i = 0; i < G_N_ELEMENTS(exceptions); i++)
        if (exceptions[i].kind == shape->kind && exceptions[i].last >= shape->dialect)
            return g_strdup(exceptions[i].text);
    struct gct_schema schema;
    gct_built_in_schema(shape->kind, &schema);
    GString *text = g_string_new(schema.type.name);
    for (unsigned i = 0; i < shape->field_count; i++)
        g_string_append_printf(text, " %s {%s}", shape->fields[i].name, shape->fields[i].name);
    return g_string_free(text, FALSE);
}

static void set_action(struct gct_sgen_step *step, const struct gct_sgen_shape *shape,
                       const char *placeholder)
{
    static const char signs[] = "#=%?";
    static const uint8_t by_sign[] = {GCT_SAY_INTEGER, GCT_SAY_CARDS, GCT_SAY_RATIO,
                                      GCT_END_IF_NULL};
    static const uint8_t by_type[] = {[GCT_SGEN_INT] = GCT_SAY_INTEGER,
                                      [GCT_SGEN_LONG] = GCT_SAY_INTEGER,
                                      [GCT_SGEN_FLAG] = GCT_SAY_FLAG,
                                      [GCT_SGEN_POINTER] = GCT_SAY_POINTER,
                                      [GCT_SGEN_SIZE] = GCT_SAY_SIZE};
    const char *sign = strchr(signs, *placeholder);
    while (strcmp(shape->fields[step->field].name, placeholder + (sign != NULL)) != 0)
        step->field++;
    step->index = (uint8_t)shape->fields[step->field].index;
    step->action = sign ? by_sign[sign - signs] : by_type[shape->fields[step->field].type];
}

bool gct_sgen_word_kind(const struct gct_sgen_release *release, unsigned kind,
                        struct gct_sgen_wording *wording)
{
    memset(wording, 0, sizeof *wording);
    const struct gct_sgen_shape *shape = &wording->shape;
    if (!gct_sgen_nearest_shape(release->dialect, kind, &wording->shape))
        return false;
    g_autofree char *text = text_for(shape);
    bool is_queue = kind == GCT_EV_gray_enqueue || kind == GCT_EV_gray_dequeue;
    wording->is_indented = release->style >= GCT_STYLE_INDENT &&
                           (shape->is_landmark || (is_queue && release->dialect == GCT_SGEN_2014));
    /* Mono prints these entries with special code, which ignores --color. */
    wording->takes_colour = release->style >= GCT_STYLE_COLOUR && !strpbrk(text, "=%?");

    g_auto(GStrv) parts = g_strsplit_set(text, "{}", 0);
    struct gct_sgen_step *step = wording->steps;
    for (char **part = parts;; part += 2, step++) {
        step->length = (uint8_t)g_strlcpy(step->words, part[0], sizeof step->words);
        assert(step->length < sizeof step->words);
        if (!part[1])
            break;
        set_action(step, shape, part[1]);
    }
    step->action = step->length > 0 ? GCT_SAY_NO_MORE : GCT_END;
    return true;
}

bool gct_sgen_releases_agree(const struct gct_sgen_release *a, const struct gct_sgen_release *b,
                             const gct_reader *trace, bool pause_times)
{
    if (pause_times)
        return (a->style >= GCT_STYLE_COLOUR) == (b->style >= GCT_STYLE_COLOUR);
    for (unsigned kind = 1; a->style == b->style && kind < GCT_FIRST_FOREIGN_KIND; kind++) {
        const struct gct_event_type *type = gct_reader_event_type(trace, kind);
        struct gct_sgen_wording first;
        struct gct_sgen_wording second;
        if (type && type->in_trace && gct_sgen_word_kind(a, kind, &first) &&
            gct_sgen_word_kind(b, kind, &second) &&
            memcmp(first.steps, second.steps, sizeof first.steps) != 0)
            return false;
    }
    return a->style == b->style;
}
