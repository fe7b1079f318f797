/* Builds the tree of frames, and looks stacks up in it.
 *
 * A frame is stored under the hash of its whole stack. A known stack therefore takes one look-up,
 * instead of one for each frame. The hash table holds only ids, so that the frames can stay in one
 * array, which a GHashTable would not allow. */
#include "read/mlpd/stacks.h"

#include "base/sorted.h"
#include "read/mlpd/mlpd.h"

#define MAX_FRAMES_KEPT (1U << 23) /* a crafted file could make a frame of each byte */
#define FIRST_SLOT_COUNT 1024U

struct gct_mlpd_stacks {
    GArray *frames;  /* by id; 0 is the empty stack */
    uint32_t *slots; /* the hash table of ids, at most half full */
    uint32_t slot_mask;
    uint64_t seed;     /* random, so that nobody can craft a file whose hashes collide */
    GArray *renamings; /* the places at which a method's address took a new name */
    bool is_full;
};

/* A stack that is being looked up. A frame has the name that its method had when the frame was
 * defined. So only frames from between the same two renamings, from `first_time` to `last_time`,
 * can be reused. */
struct path {
    const uint64_t *methods;
    uint64_t first_time;
    uint64_t last_time;
    uint32_t hashes[GCT_MLPD_MAX_FRAMES];
};

static struct gct_mlpd_frame *frames_of(const struct gct_mlpd_stacks *stacks)
{
    return (struct gct_mlpd_frame *)(void *)stacks->frames->data;
}

static void make_path(const struct gct_mlpd_stacks *stacks, const struct gct_mlpd_record *record,
                      struct path *path)
{
    const struct gct_mlpd_place *renamings = (const void *)stacks->renamings->data;
    guint past =
        gct_mlpd_count_up_to(stacks->renamings, (struct gct_mlpd_place){record->time, UINT64_MAX});
    path->first_time = past > 0 ? renamings[past - 1].time : 0;
    path->last_time = past < stacks->renamings->len ? renamings[past].time - 1 : UINT64_MAX;
    const struct gct_mlpd_list *list = &record->lists[GCT_MLPD_METHODS];
    path->methods = list->items;
    uint64_t hash = stacks->seed + past;
    for (size_t i = 0; i < list->count; i++) {
        hash = ((hash << 29 | hash >> 35) ^ list->items[i]) * 0x9e3779b97f4a7c15;
        path->hashes[i] = (uint32_t)(hash >> 32);
    }
}

static bool is_stack(const struct gct_mlpd_frame *frames, uint32_t id, const struct path *path,
                     size_t depth)
{
    if (frames[id].first_time < path->first_time || frames[id].first_time > path->last_time)
        return false;
    for (; depth > 0 && id != 0 && frames[id].method == path->methods[depth - 1]; depth--)
        id = frames[id].caller;
    return depth == 0 && id == 0;
}

/* Returns the id of the stack that consists of the outermost `depth` frames, or 0 if it is not
 * known. */
static uint32_t find(const struct gct_mlpd_stacks *stacks, const struct path *path, size_t depth)
{
    const struct gct_mlpd_frame *frames = frames_of(stacks);
    uint32_t hash = path->hashes[depth - 1];
    for (uint32_t slot = hash;; slot++) {
        uint32_t id = stacks->slots[slot & stacks->slot_mask];
        if (id == 0 || (frames[id].hash == hash && is_stack(frames, id, path, depth)))
            return id;
    }
}

static void insert_frame(struct gct_mlpd_stacks *stacks, uint32_t id)
{
    uint32_t slot = frames_of(stacks)[id].hash;
    while (stacks->slots[slot & stacks->slot_mask] != 0)
        slot++;
    stacks->slots[slot & stacks->slot_mask] = id;
}

static void rebuild_table(struct gct_mlpd_stacks *stacks, uint32_t slot_count)
{
    g_free(stacks->slots);
    stacks->slots = g_new0(uint32_t, slot_count);
    stacks->slot_mask = slot_count - 1;
    for (uint32_t id = 1; id < stacks->frames->len; id++)
        insert_frame(stacks, id);
}

static uint32_t add_frame(struct gct_mlpd_stacks *stacks, struct gct_mlpd_frame frame)
{
    uint32_t id = stacks->frames->len;
    if (id > stacks->slot_mask / 2)
        rebuild_table(stacks, (stacks->slot_mask + 1) * 2);
    g_array_append_val(stacks->frames, frame);
    insert_frame(stacks, id);
    return id;
}

static void add_stack(void *context, const struct gct_mlpd_record *record, size_t length)
{
    (void)length;
    struct gct_mlpd_stacks *stacks = context;
    if (!record->has_stack)
        return;
    struct path path;
    make_path(stacks, record, &path);
    size_t count = record->lists[GCT_MLPD_METHODS].count;
    size_t known = count;
    uint32_t id = 0;
    while (known > 0 && (id = find(stacks, &path, known)) == 0)
        known--;
    if (stacks->frames->len + count - known > MAX_FRAMES_KEPT) {
        stacks->is_full = true;
        return;
    }
    struct gct_mlpd_frame *frames = frames_of(stacks);
    for (uint32_t used = id; frames[used].first_time > record->time; used = frames[used].caller)
        frames[used].first_time = record->time;
    for (; known < count; known++)
        id = add_frame(stacks, (struct gct_mlpd_frame){path.methods[known], record->time, id,
                                                       path.hashes[known]});
}

struct naming {
    struct gct_mlpd_place place;
    uint64_t method;
};

static void add_naming(void *context, const struct gct_mlpd_record *record, size_t length)
{
    (void)length;
    struct naming naming = {{record->time, 0}, record->event.as.method_name.method};
    if (record->event.kind == GCT_EV_method_name)
        g_array_append_val((GArray *)context, naming);
}

static void find_renamings(const struct gct_mlpd_capture *capture, GArray *renamings)
{
    g_autoptr(GArray) namings = g_array_new(FALSE, FALSE, sizeof(struct naming));
    for (guint i = 0; i < capture->by_start->len; i++) {
        const struct gct_mlpd_buffer *buffer = capture->by_start->pdata[i];
        if (gct_mlpd_has_kind(&buffer->kinds, GCT_EV_method_name))
            gct_mlpd_visit_records(capture, buffer, add_naming, namings);
    }
    gct_mlpd_sort_by_place(namings);
    g_autoptr(GHashTable) named = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < namings->len; i++) {
        struct naming *naming = &g_array_index(namings, struct naming, i);
        if (!g_hash_table_add(named, &naming->method))
            g_array_append_val(renamings, naming->place);
    }
}

static int compare_first_uses(const void *left, const void *right, void *data)
{
    const struct gct_mlpd_frame *frames = data;
    uint64_t a = frames[*(const uint32_t *)left].first_time;
    uint64_t b = frames[*(const uint32_t *)right].first_time;
    return gct_order(a, b);
}

/* The sort is stable, so a caller stays before a callee of the same time. */
static void number_by_first_use(struct gct_mlpd_stacks *stacks)
{
    struct gct_mlpd_frame *frames = frames_of(stacks);
    guint count = stacks->frames->len;
    g_autoptr(GArray) old_ids = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), count);
    for (uint32_t id = 0; id < count; id++)
        g_array_append_val(old_ids, id);
    g_array_sort_with_data(old_ids, compare_first_uses, frames);
    g_autoptr(GArray) by_old_id = g_array_copy(old_ids);
    uint32_t *new_ids = (void *)by_old_id->data;
    for (uint32_t id = 0; id < count; id++)
        new_ids[g_array_index(old_ids, uint32_t, id)] = id;
    for (uint32_t slot = 0; slot <= stacks->slot_mask; slot++)
        stacks->slots[slot] = new_ids[stacks->slots[slot]];
    for (uint32_t id = 0; id < count; id++)
        frames[id].caller = new_ids[frames[id].caller];
    /* Reorder the frames in place, since they can take up most of the reader's memory. */
    for (uint32_t id = 0; id < count; id++) {
        for (uint32_t to = 0; (to = new_ids[id]) != id; new_ids[to] = to) {
            struct gct_mlpd_frame displaced = frames[to];
            frames[to] = frames[id];
            frames[id] = displaced;
            new_ids[id] = new_ids[to];
        }
    }
}

struct gct_mlpd_stacks *gct_mlpd_find_stacks(const struct gct_mlpd_capture *capture)
{
    struct gct_mlpd_stacks *stacks = g_new0(struct gct_mlpd_stacks, 1);
    stacks->frames = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_frame));
    g_array_append_vals(stacks->frames, &(struct gct_mlpd_frame){0}, 1);
    stacks->renamings = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_place));
    stacks->seed = (uint64_t)g_random_int() << 32 | g_random_int();
    rebuild_table(stacks, FIRST_SLOT_COUNT);
    bool is_first = true;
    for (guint i = 0; i < capture->by_start->len; i++) {
        const struct gct_mlpd_buffer *buffer = capture->by_start->pdata[i];
        if (!buffer->has_stacks)
            continue;
        if (is_first)
            find_renamings(capture, stacks->renamings);
        is_first = false;
        gct_mlpd_visit_records(capture, buffer, add_stack, stacks);
    }
    number_by_first_use(stacks);
    if (stacks->is_full)
        gct_mlpd_set_number(capture->trace, GCT_MLPD_FRAME_LIMIT_KEY, gct_mlpd_frame_count(stacks));
    return stacks;
}

void gct_mlpd_free_stacks(struct gct_mlpd_stacks *stacks)
{
    g_array_unref(stacks->renamings);
    g_array_unref(stacks->frames);
    g_free(stacks->slots);
    g_free(stacks);
}

uint64_t gct_mlpd_stack_of(const struct gct_mlpd_stacks *stacks,
                           const struct gct_mlpd_record *record)
{
    size_t count = record->has_stack ? record->lists[GCT_MLPD_METHODS].count : 0;
    if (count == 0)
        return 0;
    struct path path;
    make_path(stacks, record, &path);
    return find(stacks, &path, count);
}

uint32_t gct_mlpd_frame_count(const struct gct_mlpd_stacks *stacks)
{
    return stacks->frames->len - 1;
}

const struct gct_mlpd_frame *gct_mlpd_frame_at(const struct gct_mlpd_stacks *stacks, uint32_t id)
{
    return &frames_of(stacks)[id];
}
