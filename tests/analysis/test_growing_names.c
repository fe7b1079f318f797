/* Tests that the names of a trace are the same however it is cut into instalments, and that an
 * update says so if it changes an earlier answer. */
#include "read/tail.h"
#include "runtime/runtime.h"
#include "scripted_trace.h"
#include "symbols/each_event.h"
#include "symbols/native_names.h"
#include "trace/name_gaps.h"

#include <stdio.h>
#include <unistd.h>

#define PATH "scripted.gct"
#define ID(number) ((const void *)(uintptr_t)(number))

struct follower {
    gct_tail *tail;
    struct gct_context context;
    uint64_t end_entry;
};

static struct follower begin_following(void)
{
    begin_trace();
    struct gct_error error;
    gct_tail *tail = gct_tail_open(PATH, NULL, &error);
    assert_true(tail && gct_tail_is_live(tail));
    return (struct follower){tail, gct_context_of(gct_tail_reader(tail)), 0};
}

/* Makes one instalment of all that has been emitted since the last. */
static enum gct_names_change follow(struct follower *follower)
{
    gct_flush();
    const struct gct_instalment *instalment = gct_tail_advance(follower->tail);
    assert_false(instalment->has_backlog);
    follower->end_entry = instalment->end_entry;
    return gct_context_update(&follower->context);
}

static void end_following(struct follower *follower)
{
    gct_stop();
    gct_names_free(follower->context.names);
    gct_tail_close(follower->tail);
}

static void emit_frame(uint64_t stack, uint64_t caller, uint64_t method)
{
    gct_emit_stack_frame(stack, caller, ID(method));
}

static const char *site_of(const struct follower *follower, uint64_t stack)
{
    return gct_name_of(gct_site_location(follower->context.names, stack));
}

static const char *type_of(const struct follower *follower, uint64_t vtable)
{
    return gct_names_find(follower->context.names, GCT_NAMES_TYPE, vtable, 0).text;
}

static void a_lambda_follows_what_is_known_of_its_method(void **state)
{
    (void)state;
    struct follower follower = begin_following();
    assert_int_equal(follow(&follower), GCT_NAMES_SAME);
    gct_emit_method_name(ID(1), "Shop:<Sell>m__0 (int)");
    emit_frame(1, 0, 1);
    assert_int_equal(follow(&follower), GCT_NAMES_ADDED);
    const char *first = site_of(&follower, 1);
    assert_string_equal(first, "Shop:Sell");

    gct_emit_method_name(ID(2), "Shop:Buy ()");
    assert_int_equal(follow(&follower), GCT_NAMES_ADDED);
    gct_emit_method_name(ID(3), "Shop:Sell (Item)");
    assert_int_equal(follow(&follower), GCT_NAMES_REVISED);
    assert_string_equal(site_of(&follower, 1), "Shop:Sell (Item)");
    gct_emit_method_name(ID(4), "Shop:Sell (Item,int)");
    assert_int_equal(follow(&follower), GCT_NAMES_REVISED);
    assert_ptr_equal(site_of(&follower, 1), first);
    gct_emit_method_name(ID(5), "Shop:Sell ()");
    assert_int_equal(follow(&follower), GCT_NAMES_ADDED);
    gct_emit_world_stopping(0);
    assert_int_equal(follow(&follower), GCT_NAMES_SAME);
    end_following(&follower);
}

static void emit_site(uint64_t id, const char *name, const char *file)
{
    gct_emit_method_name(ID(id), name);
    gct_emit_source_line(ID(id), ID(id), file, 7, 5, GCT_ROLE_PROGRAM);
    emit_frame(id, 0, id);
    gct_emit_site_type(ID(id), id, "normal", false);
}

static void a_second_file_of_one_name_renames_sites_and_types(void **state)
{
    (void)state;
    struct follower follower = begin_following();
    follow(&follower);
    assert_false(follower.context.traits.is_conservative);
    emit_site(1, "grow at util.c:7", "/src/net/util.c");
    assert_int_equal(follow(&follower), GCT_NAMES_ADDED);
    assert_true(follower.context.traits.is_conservative);
    assert_string_equal(type_of(&follower, 1), "grow at util.c:7 (normal)");
    emit_site(2, "load at main.c:7", "/src/main.c");
    assert_int_equal(follow(&follower), GCT_NAMES_ADDED);
    emit_site(3, "grow at util.c:7", "/src/disk/util.c");
    assert_int_equal(follow(&follower), GCT_NAMES_REVISED);
    assert_string_equal(type_of(&follower, 1), "grow at net/util.c:7 (normal)");
    assert_string_equal(site_of(&follower, 3), "grow at disk/util.c:7");

    gct_emit_language("Guile", "3.0", "");
    follow(&follower);
    follow(&follower);
    struct gct_program_language language = gct_language_of(&follower.context);
    assert_string_equal(language.name, "Guile");
    gct_program_language_clear(&language);
    end_following(&follower);
}

static __attribute__((noinline)) const char *call_site(void)
{
    const char *after = __builtin_return_address(0);
    __asm__ volatile("");
    return after - 1;
}

/* Each returns an address in itself. The empty statement keeps the call from becoming a jump. */
#define CALLER(name)                                        \
    static __attribute__((noinline)) const void *name(void) \
    {                                                       \
        const void *address = call_site();                  \
        __asm__ volatile("" ::"r"(#name));                  \
        return address;                                     \
    }
CALLER(plant)
CALLER(water)
CALLER(reap)

static void emit_native_frame(uint64_t id, const void *address)
{
    assert_true(gct_note_module(address));
    gct_emit_native_frame(ID(id), address);
}

static void the_names_that_record_appends_displace_those_looked_up(void **state)
{
    (void)state;
    struct follower follower = begin_following();
    follow(&follower);
    emit_native_frame(1, plant());
    emit_frame(1, 0, 1);
    gct_emit_site_type(ID(1), 1, "atomic", false);
    assert_int_equal(follow(&follower), GCT_NAMES_ADDED);
    assert_string_equal(gct_site_location(follower.context.names, 1)->function, "plant");
    assert_true(gct_names_are_looked_up(follower.context.names));

    gct_emit_method_name(ID(1), "sow");
    assert_int_equal(follow(&follower), GCT_NAMES_REVISED);
    assert_string_equal(type_of(&follower, 1), "sow (atomic)");
    assert_false(gct_names_are_looked_up(follower.context.names));
    end_following(&follower);
}

static void add_module(const struct gct_event *event, void *lookup)
{
    gct_native_lookup_add_module(lookup, event);
}

/* Returns the last name that the look-up has found. */
static const struct gct_event *look_up_samples(struct follower *follower, gct_native_lookup *lookup)
{
    follow(follower);
    gct_reader *reader = follower->context.reader;
    gct_for_each_event(reader, (const enum gct_kind[]){GCT_EV_native_module, GCT_EV_NONE},
                       add_module, lookup);
    gct_native_lookup_run(lookup, reader, GCT_NATIVE_SAMPLES);
    const GArray *events = gct_native_lookup_names(lookup)->events;
    return &g_array_index(events, struct gct_event, events->len - 1);
}

static void an_address_keeps_its_file_when_a_later_module_takes_its_place(void **state)
{
    (void)state;
    struct follower follower = begin_following();
    gct_native_lookup *lookup = gct_native_lookup_new(NULL);
    gct_emit_native_module(ID(0x10000), 0x1000, 0, "/plugins/red.so", "");
    const struct gct_u64_list addresses = {.items = (const uint64_t[]){0x10010}, .count = 1};
    gct_emit_cpu_sample(&addresses, &(struct gct_u64_list){0});
    assert_int_equal(look_up_samples(&follower, lookup)->kind, GCT_EV_sampled_address);

    set_clock(1000);
    gct_emit_native_module(ID(0x10000), 0x1000, 0, "/plugins/tan.so", "");
    const struct gct_event *symbol = look_up_samples(&follower, lookup);
    assert_int_equal(symbol->kind, GCT_EV_native_symbol);
    assert_string_equal(symbol->as.native_symbol.name.text, "[red.so]");
    gct_native_lookup_free(lookup);
    end_following(&follower);
}

static bool is_named_with(gct_binary_cache *binaries, const char *path)
{
    gct_reader *reader = open_trace(path);
    gct_names *names = gct_names_load(reader, &(struct gct_naming){.binaries = binaries});
    bool is_named = g_str_equal(gct_names_location(names, 1, 0)->function, "plant");
    gct_names_free(names);
    gct_reader_close(reader);
    return is_named;
}

static void emit_module_as(const struct gct_event *event, void *path)
{
    const struct gct_native_module_fields *module = &event->as.native_module;
    gct_emit_native_module(ID(module->addr), module->size, 0, path, module->build_id.text);
}

/* Makes the trace say that this program is at `program`. */
static void claim_to_be(const char *program)
{
    assert_true(gct_note_module(plant()));
    gct_flush();
    gct_reader *reader = open_trace(PATH);
    gct_for_each_event(reader, (const enum gct_kind[]){GCT_EV_native_module, GCT_EV_NONE},
                       emit_module_as, (void *)program);
    gct_reader_close(reader);
}

static void a_file_that_is_overwritten_in_place_is_not_read_any_further(void **state)
{
    (void)state;
    g_autofree char *program = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents("/proc/self/exe", &program, &size, NULL));
    assert_true(g_file_set_contents_full("copy", program, (gssize)size, 0, 0600, NULL));
    struct follower follower = begin_following();
    follow(&follower);
    gct_names_set_process(follower.context.names, INT_MAX);
    claim_to_be("./copy");
    gct_emit_native_frame(ID(1), plant());
    follow(&follower);
    assert_string_equal(gct_names_location(follower.context.names, 1, 0)->function, "plant");

    assert_int_equal(truncate("copy", 0), 0);
    gct_emit_native_frame(ID(2), water());
    follow(&follower);
    assert_true(g_str_has_prefix(gct_names_location(follower.context.names, 2, 0)->name, "[copy+"));
    assert_non_null(strstr(gct_names_problem(follower.context.names, 0), "has changed"));
    end_following(&follower);
}

static void write_trace_of(const char *program, const char *path)
{
    begin_trace();
    claim_to_be(program);
    gct_emit_native_frame(ID(1), plant());
    gct_stop();
    assert_int_equal(rename(PATH, path), 0);
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    assert_int_equal(symlink(self, program), 0);
}

/* Once the link is gone, only the cache can give the name. */
static void a_cache_keeps_the_files_of_the_last_traces(void **state)
{
    (void)state;
    write_trace_of("./one", "one.gct");
    write_trace_of("./two", "two.gct");
    g_autoptr(gct_binary_cache) binaries = gct_binary_cache_new(1);
    assert_true(is_named_with(binaries, "one.gct"));
    unlink("one");
    assert_true(is_named_with(binaries, "one.gct"));
    assert_true(is_named_with(binaries, "two.gct"));
    assert_false(is_named_with(binaries, "one.gct"));
}

/* The random traces use so few ids and texts that nearly every event meets an earlier one. */
#define IDS 12
#define FIRST_NATIVE_ID (IDS + 1)
#define PICK(random, items) (items)[g_rand_int_range(random, 0, G_N_ELEMENTS(items))]

struct script {
    GRand *random;
    uint64_t native_frames;
};

static uint64_t any_id(const struct script *script)
{
    return (uint64_t)g_rand_int_range(script->random, 1, IDS + 1);
}

static uint64_t any_frame(const struct script *script)
{
    return (uint64_t)g_rand_int_range(script->random, 1,
                                      FIRST_NATIVE_ID + (gint32)script->native_frames);
}

static void emit_random_event(struct script *script)
{
    static const char *const methods[] = {"P:Run ()",
                                          "P:Run (int)",
                                          "P:<Run>m__0 ()",
                                          "P/<Go>c__async0:MoveNext ()",
                                          "P:Go ()",
                                          "P/<Go>c__async0:.ctor ()",
                                          "System.Text:A ()",
                                          "(wrapper alloc) object:Alloc ()",
                                          "f at util.c:3",
                                          "g at main.c:9",
                                          "wrap"};
    static const char *const files[] = {"", "/a/util.c", "/b/util.c", "/c/b/util.c", "/a/main.c"};
    static const char *const types[] = {"Node", "Leaf", "System.String"};
    const void *(*const callers[])(void) = {plant, water, reap};
    GRand *random = script->random;
    uint64_t id = any_id(script);
    uint64_t other = any_id(script);
    uint64_t frame = any_frame(script);
    uint64_t small = (uint64_t)g_rand_int_range(random, 0, 3);
    uint64_t role = g_rand_boolean(random) ? 0 : (uint64_t)g_rand_int_range(random, 0, GCT_ROLES);
    int choice = g_rand_int_range(random, 0, 24);
    if (choice < 6)
        gct_emit_method_name(ID(id), PICK(random, methods));
    else if (choice < 10)
        gct_emit_source_line(ID(id), ID(choice < 9 ? id : other), PICK(random, files), small, 1,
                             role);
    else if (choice < 15)
        emit_frame(id, other - 1, frame);
    else if (choice < 16)
        gct_emit_inlined_in(ID(id), ID(other));
    else if (choice < 18)
        gct_emit_site_type(ID(id), other, small ? "normal" : "atomic", small == 2);
    else if (choice < 19)
        gct_emit_native_site(ID(id), ID(frame), "normal", false);
    else if (choice < 20)
        gct_emit_type_name(ID(id), PICK(random, types));
    else if (choice < 22)
        gct_emit_type_role(ID(id), role);
    else if (choice < 23)
        gct_emit_thread_name(id, PICK(random, types));
    else
        emit_native_frame(FIRST_NATIVE_ID + script->native_frames++, PICK(random, callers)());
}

/* In an answer, this marks a name or a role that is missing. */
#define MISSING "?"

static void add_text(GString *answer, const char *text)
{
    g_string_append_printf(answer, "%s|", text ? text : MISSING);
}

static void add_location(GString *answer, const struct gct_location *location)
{
    add_text(answer, gct_name_of(location));
    if (location)
        g_string_append_printf(answer, "%s %s %u %d %d %d|", location->text,
                               location->short_file ? location->short_file : "",
                               location->start_line, location->role, location->is_generated,
                               location->has_overloads);
}

static void add_stack(GString *answer, const gct_names *names, uint64_t stack)
{
    struct gct_frame frame = {.caller = stack};
    for (int depth = 0; depth < 20 && gct_names_frame(names, frame.caller, &frame); depth++)
        add_location(answer, frame.location);
    /* Ids that are inlined into each other make an endless stack, which may go on without names. */
    if (frame.caller != 0)
        add_text(answer, NULL);
}

enum question { METHOD, SITE, STACK, TYPE, SITE_OF_VTABLE, SITE_OF_TYPE, ROLE, THREAD, QUESTIONS };

static char *ask(const gct_names *names, enum question question, uint64_t id, uint64_t entry)
{
    GString *answer = g_string_new(NULL);
    const char *type = gct_names_find(names, GCT_NAMES_TYPE, id, entry).text;
    enum gct_role role = type ? gct_role_of_type(names, type) : GCT_ROLE_UNSTATED;
    if (question == METHOD)
        add_location(answer, gct_names_location(names, id, entry));
    else if (question == SITE)
        add_location(answer, gct_site_location(names, id));
    else if (question == STACK)
        add_stack(answer, names, id);
    else if (question == TYPE)
        add_text(answer, type);
    else if (question == SITE_OF_VTABLE)
        add_location(answer, gct_site_of_vtable(names, id).location);
    else if (question == SITE_OF_TYPE)
        add_location(answer, gct_site_of_type(names, type).location);
    else if (question == ROLE)
        g_string_append_printf(answer, role ? "%d" : MISSING, role);
    else
        add_text(answer, gct_names_find(names, GCT_NAMES_THREAD, id, entry).text);
    return g_string_free(answer, FALSE);
}

/* What the follower was told, and may rely on until the names are revised. */
struct memory {
    char *answers[QUESTIONS][IDS + 1];
    uint64_t entries[QUESTIONS][IDS + 1];
};

static void forget(struct memory *memory)
{
    for (size_t question = 0; question < QUESTIONS; question++)
        for (size_t id = 0; id <= IDS; id++)
            g_clear_pointer(&memory->answers[question][id], g_free);
}

/* A location that nobody has asked for takes other paths, so most questions are left out. */
static void compare_answers(const struct follower *follower, const gct_names *whole,
                            struct memory *memory, GRand *random, double share)
{
    for (enum question question = 0; question < QUESTIONS; question++) {
        for (uint64_t id = 1; id <= IDS; id++) {
            char **known = &memory->answers[question][id];
            uint64_t *entry = &memory->entries[question][id];
            if (!*known && g_rand_double(random) >= share)
                continue;
            if (!*known)
                *entry = g_rand_int(random) % follower->end_entry;
            g_autofree char *expected = ask(whole, question, id, *entry);
            g_autofree char *answer = ask(follower->context.names, question, id, *entry);
            assert_string_equal(answer, expected);
            if (*known)
                assert_string_equal(*known, expected);
            else if (!strstr(answer, MISSING))
                *known = g_steal_pointer(&answer);
        }
    }
}

static void compare_by_name(const gct_names *names, const gct_names *whole)
{
    for (uint64_t id = 1; id <= IDS; id++) {
        const char *name = gct_names_find(whole, GCT_NAMES_METHOD, id, UINT64_MAX).text;
        g_autoptr(GString) answer = g_string_new(NULL);
        g_autoptr(GString) expected = g_string_new(NULL);
        add_location(answer, name ? gct_names_location_named(names, name) : NULL);
        add_location(expected, name ? gct_names_location_named(whole, name) : NULL);
        assert_string_equal(answer->str, expected->str);
        assert_int_equal(gct_names_rank(names, name), gct_names_rank(whole, name));
    }
    assert_int_equal(gct_names_have_skipped(names, 0), gct_names_have_skipped(whole, 0));
}

static void follow_random_trace(GRand *random, gct_binary_cache *binaries)
{
    static char wrapper[] = "wrap";
    static char *const skipped[] = {wrapper, NULL};
    struct follower follower = begin_following();
    struct gct_naming *naming = &follower.context.traits.naming;
    naming->skipped = skipped;
    naming->binaries = binaries;
    struct script script = {random, 0};
    struct memory memory = {0};
    double share = g_rand_double(random) / 3;
    for (int left = 30; left-- > 0;) {
        for (int events = g_rand_int_range(random, 1, 5); events > 0; events--)
            emit_random_event(&script);
        if (follow(&follower) == GCT_NAMES_REVISED)
            forget(&memory);
        gct_reader *reader = open_trace(PATH);
        gct_names *whole = gct_names_load(reader, naming);
        compare_answers(&follower, whole, &memory, random, left > 0 ? share : 1);
        if (left == 0 || g_rand_double(random) < share)
            compare_by_name(follower.context.names, whole);
        gct_names_free(whole);
        gct_reader_close(reader);
    }
    forget(&memory);
    end_following(&follower);
}

static void any_cut_gives_the_names_of_the_whole(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    g_autoptr(gct_binary_cache) binaries = gct_binary_cache_new(2);
    for (int trace = 0; trace < 40; trace++)
        follow_random_trace(random, binaries);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_lambda_follows_what_is_known_of_its_method),
        SCRATCH_TEST(a_second_file_of_one_name_renames_sites_and_types),
        SCRATCH_TEST(the_names_that_record_appends_displace_those_looked_up),
        SCRATCH_TEST(an_address_keeps_its_file_when_a_later_module_takes_its_place),
        SCRATCH_TEST(a_file_that_is_overwritten_in_place_is_not_read_any_further),
        SCRATCH_TEST(a_cache_keeps_the_files_of_the_last_traces),
        SCRATCH_TEST(any_cut_gives_the_names_of_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
