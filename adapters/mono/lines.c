/* Gives ids to lines, and keeps the index of the program's code up to date; see lines.h. A line is
 * defined before its first use, so the trace of a killed process has all the lines that it needs.
 *
 * A size limit never removes names, so under a limit the lines have a budget. Once it is spent, a
 * frame at a new line has only its method. */
#include "lines.h"

#include "../common/own_work.h"
#include "code_index.h"
#include "detach.h"
#include "image_symbols.h"
#include "module.h"
#include "sequence_points.h"

#include <mono/jit/jit.h>
#include <mono/metadata/appdomain.h>
#include <mono/metadata/loader.h>
#include <pthread.h>

#define LIMIT_BYTES_PER_LINE 128U
#define RECENT_BITS 12
#define LOCK_TRIES_IN_HANDLER 1000

static bool is_enabled;
static bool serves_handler;
static uint64_t line_budget;

/* Guards the next five. A thread that holds it never reaches a safepoint. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gct_mono_code_index code_index;
/* A generic instance that runs shared code uses that code's line table. It has its own id for each
 * line, under its own name. */
static struct gct_pair_table instance_ids;
static uint64_t lines_defined;
static uint64_t unloads;
/* The ids that frames have had. A look-up in the index misses the processor's cache several times,
 * which costs mcs over 1% of its time. */
static struct recent_frame {
    uint64_t method;
    uint64_t position;
    uint64_t id;
} recent_frames[1U << RECENT_BITS];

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
    positions->offsets[positions->count] = method ? offset : -1;
    positions->activities[positions->count++] = (uint8_t)positions->next_activity;
    positions->next_activity = activity_of_caller(method);
}

/* Returns the line's new id, or 0 if it could not be defined. It has its method's role. */
static uint64_t define_line(const struct gct_mono_line *line, uint64_t method, bool is_in_handler)
{
    if (lines_defined >= line_budget)
        return 0;
    uint64_t id = GCT_MONO_LINE_ID + lines_defined;
    const gct_value fields[] = {gct_u64(id),          gct_u64(method),
                                gct_text(line->file), gct_u64(line->number),
                                gct_u64(line->start), gct_u64(GCT_ROLE_UNSTATED)};
    if (!is_in_handler)
        gct_emit(GCT_EV_source_line, fields, sizeof fields / sizeof *fields);
    else if (!gct_signal_emit(GCT_EV_source_line, fields, sizeof fields / sizeof *fields))
        return 0;
    lines_defined++;
    return id;
}

/* Returns the id of a line of shared code, for a generic instance that runs that code. Mono has
 * compiled nothing for the instance, so it may have no name yet, and naming it needs the lock
 * released. Meanwhile another domain's unload may free the line. Its file stays valid, because that
 * belongs to the image whose code this thread is running. */
static uint64_t id_for_instance(const struct gct_mono_line *shared, MonoMethod *instance)
{
    const struct gct_pair key = {(uintptr_t)instance, (uintptr_t)shared};
    uint64_t id = gct_pair_table_get(&instance_ids, key);
    if (id != 0 || lines_defined >= line_budget)
        return id;
    const struct gct_mono_line line = *shared;
    uint64_t unloads_before = unloads;
    pthread_mutex_unlock(&lock);
    gct_mono_name_method(instance, instance);
    pthread_mutex_lock(&lock);
    id = define_line(&line, (uintptr_t)instance, false);
    /* After an unload, some other line may get the address that is in the key. */
    if (id != 0 && unloads == unloads_before)
        gct_pair_table_put(&instance_ids, key, id);
    return id;
}

/* Returns the id of the frame's line, or 0. */
static uint64_t id_of_line(MonoMethod *method, uint32_t offset, enum gct_mono_activity activity,
                           bool is_in_handler)
{
    bool runs_shared_code = false;
    struct gct_mono_line *line =
        gct_mono_line_of_frame(&code_index, method, offset, activity, &runs_shared_code);
    if (!line || (runs_shared_code && is_in_handler))
        return 0;
    if (runs_shared_code)
        return id_for_instance(line, method);
    if (line->id == 0)
        line->id = define_line(line, (uintptr_t)method, is_in_handler);
    return line->id;
}

static void replace_ids(uint64_t *ids, const struct gct_mono_positions *positions,
                        bool is_in_handler)
{
    for (size_t i = 0; i < positions->count && code_index.all; i++) {
        if (positions->offsets[i] < 0)
            continue;
        uint32_t offset = (uint32_t)positions->offsets[i];
        struct recent_frame frame = {ids[i], (uint64_t)offset << 8 | positions->activities[i], 0};
        uint64_t hash = (frame.method + (frame.position << 24)) * 0x9e3779b97f4a7c15ULL;
        struct recent_frame *recent = &recent_frames[hash >> (64 - RECENT_BITS)];
        if (recent->method == frame.method && recent->position == frame.position) {
            ids[i] = recent->id;
            continue;
        }
        frame.id = id_of_line((MonoMethod *)(uintptr_t)frame.method, offset,
                              positions->activities[i], is_in_handler);
        if (frame.id != 0) {
            *recent = frame;
            ids[i] = frame.id;
        }
    }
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

/* Shared code is named after its type parameters, each with a suffix for the types that it stands
 * for, as in Box`1<T_REF>:Get and Pair`2<TKey_INT, TValue_REF>:Swap. */
static bool is_shared(const char *name)
{
    for (const char *mark = strchr(name, '_'); mark; mark = strchr(mark + 1, '_')) {
        size_t length = strspn(mark + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
        if (length > 0 && (mark[1 + length] == '>' || mark[1 + length] == ','))
            return true;
    }
    return false;
}

static gct_mono_symbols *symbols_of(MonoMethod *method)
{
    return is_enabled && !gct_mono_is_interpreting()
               ? gct_mono_symbols_of(mono_class_get_image(mono_method_get_class(method)))
               : NULL;
}

bool gct_mono_may_have_lines(MonoMethod *method)
{
    return symbols_of(method) != NULL;
}

/* The symbols stay valid, because an image is not unloaded while its code is being compiled. */
void gct_mono_learn_lines(MonoJitInfo *info, const char *name)
{
    GCT_OWN_WORK;
    gct_mono_symbols *symbols = symbols_of(mono_jit_info_get_method(info));
    if (!symbols)
        return;
    const struct gct_mono_code code = {info, mono_domain_get(), symbols, is_shared(name)};
    pthread_mutex_lock(&lock);
    if (gct_mono_index_code(&code_index, code, serves_handler))
        memset(recent_frames, 0, sizeof recent_frames);
    pthread_mutex_unlock(&lock);
}

/* This must happen before other methods can get the addresses of the owner's. */
static void forget_code(const void *owner)
{
    pthread_mutex_lock(&lock);
    unloads++;
    gct_mono_forget_code(&code_index, owner);
    gct_pair_table_clear(&instance_ids);
    memset(recent_frames, 0, sizeof recent_frames);
    pthread_mutex_unlock(&lock);
}

void gct_mono_forget_lines_of_domain(MonoDomain *domain)
{
    if (is_enabled && gct_mono_is_recording())
        forget_code(domain);
}

void gct_mono_forget_lines_of_image(MonoImage *image)
{
    gct_mono_symbols *symbols =
        is_enabled && gct_mono_is_recording() ? gct_mono_take_symbols(image) : NULL;
    if (symbols)
        forget_code(symbols);
    gct_mono_close_symbols(symbols);
}

/* Another thread may have been changing the tables at the fork, so their memory is not freed. */
static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    code_index = (struct gct_mono_code_index){0};
    instance_ids = (struct gct_pair_table){0};
}

void gct_mono_watch_lines(const struct gct_config *config)
{
    char *version = mono_get_runtime_build_info();
    version[strcspn(version, " ")] = '\0';
    is_enabled = gct_mono_has_sequence_points(version);
    if (!is_enabled)
        gct_emit_language("Mono", version, "gctrail can find source lines only in Mono 6");
    mono_free(version);
    serves_handler = config->cpu_hz > 0;
    line_budget = config->limit > 0 ? config->limit / LIMIT_BYTES_PER_LINE : UINT64_MAX;
    gct_mono_prepare_image_symbols(config->limit);
    pthread_atfork(NULL, NULL, after_fork_in_child);
}
