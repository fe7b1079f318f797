/* Keeps the symbols of the program's images and the line tables of its methods; see lines.h.
 *
 * Few methods ever appear in a stack, so a table is built when it is first needed. A signal handler
 * cannot do that, so with CPU samples it is built when the method is compiled. Either way a line is
 * defined before its first use, and the trace of a killed process has all the lines that it needs.
 *
 * A method is compiled once for each domain, and a stack walk does not say which code a frame runs.
 * The tables are nearly always the same. If they differ, a frame gets a line only where they agree.
 *
 * A size limit never removes names, so under a limit the lines have a budget. Once it is spent, a
 * frame at a new line has only its method. */
#include "lines.h"

#include "../common/own_work.h"
#include "../common/pair_table.h"
#include "detach.h"
#include "module.h"
#include "sequence_points.h"

#include <gctrail/missing_names.h>
#include <mono/metadata/appdomain.h>
#include <mono/metadata/loader.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define LIMIT_BYTES_PER_LINE 128U
#define LOCK_TRIES_IN_HANDLER 1000

/* An image's entry is its symbols, or one of these. */
enum { NOT_SEEN, UNLOADED, NO_SYMBOLS };

struct compiled {
    MonoMethod *method;
    MonoDomain *domain;
    gct_mono_symbols *symbols;
    MonoJitInfo *unread; /* NULL once the table is built, even if that has failed */
    struct gct_mono_line_table table;
    struct compiled *variant; /* the next code of the same method that has a different table */
    struct compiled *next;
};

static bool is_enabled;
static bool builds_at_once;

/* Guards `state`. A thread that holds it calls only functions of Mono that read metadata, and so
 * never reaches a safepoint or delays a collection. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct state {
    struct gct_pair_table images;
    struct compiled *compiled;
    struct gct_pair_table by_method;     /* the first variant of each method */
    struct gct_pair_table without_lines; /* the hashes of the paths that have been reported */
} state;
static uint64_t lines_defined;
static uint64_t line_budget;

static struct compiled *first_variant(uint64_t method)
{
    return (void *)(uintptr_t)gct_pair_table_get(&state.by_method, (struct gct_pair){method, 0});
}

static const struct gct_mono_line_table *table_of(struct compiled *code)
{
    if (code->unread)
        gct_mono_build_line_table(&code->table, code->symbols, code->unread);
    code->unread = NULL;
    return &code->table;
}

/* Comparing the variants builds their tables. That must not wait, because Mono may just have freed
 * the sequence points of one, and could give their memory to those of another method. */
static void index_code(struct compiled *code)
{
    code->variant = NULL;
    struct compiled *known = first_variant((uintptr_t)code->method);
    if (!known || table_of(known)->range_count == 0) {
        gct_pair_table_put(&state.by_method, (struct gct_pair){(uintptr_t)code->method, 0},
                           (uintptr_t)code);
        return;
    }
    while (table_of(code)->range_count > 0 && !gct_mono_same_lines(&known->table, &code->table)) {
        if (!known->variant)
            known->variant = code;
        known = known->variant;
    }
}

static struct gct_mono_line *find_line(uint64_t method, uint32_t offset,
                                       enum gct_mono_activity activity)
{
    struct compiled *code = first_variant(method);
    struct gct_mono_line *line = code ? gct_mono_find_line(table_of(code), offset, activity) : NULL;
    while (line && (code = code->variant)) {
        const struct gct_mono_line *other = gct_mono_find_line(&code->table, offset, activity);
        if (!other || other->number != line->number || other->file != line->file)
            return NULL;
    }
    return line;
}

static void define_line(struct gct_mono_line *line, uint64_t method, bool is_in_handler)
{
    uint64_t id = GCT_MONO_LINE_ID + lines_defined;
    /* The line has its method's role. */
    const gct_value fields[] = {gct_u64(id),          gct_u64(method),
                                gct_text(line->file), gct_u64(line->number),
                                gct_u64(line->start), gct_u64(GCT_ROLE_UNSTATED)};
    if (!is_in_handler)
        gct_emit(GCT_EV_source_line, fields, sizeof fields / sizeof *fields);
    else if (!gct_signal_emit(GCT_EV_source_line, fields, sizeof fields / sizeof *fields))
        return;
    line->id = id;
    lines_defined++;
}

static void replace_ids(uint64_t *ids, const struct gct_mono_positions *positions,
                        bool is_in_handler)
{
    for (size_t i = 0; i < positions->count && state.compiled; i++) {
        int32_t offset = positions->offsets[i];
        struct gct_mono_line *line =
            offset >= 0 ? find_line(ids[i], (uint32_t)offset, positions->activities[i]) : NULL;
        if (line && line->id == 0 && lines_defined < line_budget)
            define_line(line, ids[i], is_in_handler);
        if (line && line->id != 0)
            ids[i] = line->id;
    }
}

/* Managed code allocates through Mono's wrappers, which have no token. */
static enum gct_mono_activity activity_of_caller(MonoMethod *method)
{
    const char *name =
        method && mono_method_get_token(method) == 0 ? mono_method_get_name(method) : NULL;
    if (!name)
        return GCT_MONO_CALLING;
    if (strstr(name, "AllocVector") || strstr(name, "icall_array_new"))
        return GCT_MONO_CREATING_ARRAY;
    return strstr(name, "Alloc") || strstr(name, "object_new") ? GCT_MONO_CREATING_OBJECT
                                                               : GCT_MONO_CALLING;
}

void gct_mono_add_position(struct gct_mono_positions *positions, MonoMethod *method, int32_t offset)
{
    positions->offsets[positions->count] = offset;
    positions->activities[positions->count++] = (uint8_t)positions->next_activity;
    positions->next_activity = activity_of_caller(method);
}

void gct_mono_add_lines(uint64_t *ids, const struct gct_mono_positions *positions)
{
    pthread_mutex_lock(&lock);
    replace_ids(ids, positions, false);
    pthread_mutex_unlock(&lock);
}

/* The interrupted code may hold the lock, so the handler must not wait for it. */
void gct_mono_add_lines_in_handler(uint64_t *ids, const struct gct_mono_positions *positions)
{
    for (int tries = 0; tries < LOCK_TRIES_IN_HANDLER; tries++) {
        if (pthread_mutex_trylock(&lock) == 0) {
            replace_ids(ids, positions, true);
            pthread_mutex_unlock(&lock);
            return;
        }
    }
}

static uint64_t entry_of(const MonoImage *image)
{
    return gct_pair_table_get(&state.images, (struct gct_pair){(uintptr_t)image, 0});
}

static void set_entry(const MonoImage *image, uint64_t entry)
{
    gct_pair_table_put(&state.images, (struct gct_pair){(uintptr_t)image, 0}, entry);
}

static gct_mono_symbols *symbols_in(uint64_t entry)
{
    return entry > NO_SYMBOLS ? (gct_mono_symbols *)(uintptr_t)entry : NULL;
}

/* A program may load the same assembly again and again, and the trace needs to say this once. */
static void report_missing_symbols(const char *path)
{
    struct gct_pair hash = {0};
    for (const char *next = path; *next; next++)
        hash.first = (hash.first ^ (uint8_t)*next) * 0x100000001b3ULL;
    if (gct_pair_table_get(&state.without_lines, hash) != 0 || lines_defined >= line_budget)
        return;
    gct_pair_table_put(&state.without_lines, hash, true);
    lines_defined++;
    gct_emit_missing_names(path, GCT_MISSING_ASSEMBLY_LINES, "");
}

/* An image that was made or loaded in memory has a name, but no file. */
static const char *path_of(MonoImage *image)
{
    const char *path = mono_image_is_dynamic(image) ? NULL : mono_image_get_filename(image);
    return path && *path == '/' && access(path, F_OK) == 0 ? path : NULL;
}

static gct_mono_symbols *load_symbols(MonoImage *image)
{
    const char *path = path_of(image);
    gct_mono_symbols *loaded = path ? gct_mono_open_symbols(image) : NULL;
    pthread_mutex_lock(&lock);
    /* Another thread may have loaded them meanwhile. */
    if (entry_of(image) < NO_SYMBOLS)
        set_entry(image, loaded ? (uintptr_t)loaded : NO_SYMBOLS);
    gct_mono_symbols *symbols = symbols_in(entry_of(image));
    if (path && !symbols)
        report_missing_symbols(path);
    pthread_mutex_unlock(&lock);
    if (loaded != symbols)
        gct_mono_close_symbols(loaded);
    return symbols;
}

/* The symbols stay valid, because an image is not unloaded while its code is being compiled. */
static gct_mono_symbols *symbols_of(MonoImage *image)
{
    pthread_mutex_lock(&lock);
    uint64_t entry = entry_of(image);
    pthread_mutex_unlock(&lock);
    return entry >= NO_SYMBOLS ? symbols_in(entry) : load_symbols(image);
}

void gct_mono_learn_lines(MonoJitInfo *code)
{
    if (!is_enabled || gct_mono_is_interpreting())
        return;
    GCT_OWN_WORK;
    MonoMethod *method = mono_jit_info_get_method(code);
    MonoImage *image = mono_class_get_image(mono_method_get_class(method));
    gct_mono_symbols *symbols = symbols_of(image);
    struct compiled *compiled = symbols ? malloc(sizeof *compiled) : NULL;
    if (!compiled)
        return;
    *compiled = (struct compiled){
        .method = method, .domain = mono_domain_get(), .symbols = symbols, .unread = code};
    if (builds_at_once)
        table_of(compiled);
    pthread_mutex_lock(&lock);
    compiled->next = state.compiled;
    state.compiled = compiled;
    index_code(compiled);
    pthread_mutex_unlock(&lock);
}

/* Forgets the code of a domain or of an image's symbols, before other methods can get its
 * addresses. */
static void forget_code(const void *owner)
{
    gct_pair_table_clear(&state.by_method);
    for (struct compiled **link = &state.compiled; *link;) {
        struct compiled *code = *link;
        if (code->domain == owner || code->symbols == owner) {
            *link = code->next;
            gct_mono_clear_line_table(&code->table);
            free(code);
        } else {
            index_code(code);
            link = &code->next;
        }
    }
}

static void on_domain_unloading(MonoProfiler *profiler, MonoDomain *domain)
{
    (void)profiler;
    if (!gct_mono_is_recording())
        return;
    pthread_mutex_lock(&lock);
    forget_code(domain);
    pthread_mutex_unlock(&lock);
}

static void on_image_unloading(MonoProfiler *profiler, MonoImage *image)
{
    (void)profiler;
    if (!gct_mono_is_recording())
        return;
    pthread_mutex_lock(&lock);
    uint64_t entry = entry_of(image);
    if (entry != NOT_SEEN)
        set_entry(image, UNLOADED);
    if (symbols_in(entry))
        forget_code(symbols_in(entry));
    pthread_mutex_unlock(&lock);
    gct_mono_close_symbols(symbols_in(entry));
}

/* Another thread may have been changing the state at the fork, so its memory is not freed. */
static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    state = (struct state){0};
}

void gct_mono_watch_lines(const struct gct_config *config)
{
    is_enabled = gct_mono_has_sequence_points();
    builds_at_once = config->cpu_hz > 0;
    line_budget = config->limit > 0 ? config->limit / LIMIT_BYTES_PER_LINE : UINT64_MAX;
    pthread_atfork(NULL, NULL, after_fork_in_child);
    /* This part needs its own handle, because another part uses the same events. */
    MonoProfilerHandle handle = mono_profiler_create(NULL);
    mono_profiler_set_domain_unloading_callback(handle, on_domain_unloading);
    mono_profiler_set_image_unloading_callback(handle, on_image_unloading);
}
