/* Switches SGen's log on, and intercepts its lines; see sgen_log.h. */
#include "sgen_log.h"

#include "module.h"

#include <mono/jit/jit.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* Mono logs a line if its level is at most the first of these, and its subject is in the second. It
 * exports them, but declares them in a header that it does not install. */
extern __attribute__((weak)) unsigned mono_internal_current_level;
extern __attribute__((weak)) unsigned mono_internal_current_mask;

#define LEVEL_ERROR (1U << 2) /* the default */
#define LEVEL_INFO (1U << 6)
#define SUBJECT_GC (1U << 3)
/* Mono's API never sets these, so we notice any change that an embedder makes. */
#define OWN_LEVEL (LEVEL_INFO + 1)
#define OWN_SUBJECT (1U << 30)

#define KIB 1024U
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

struct settings {
    unsigned level;
    unsigned mask;
};

static void (*tell)(const struct gct_mono_log_line *line);

/* The collector's lock guards these. */
static bool has_begun;
static struct settings users;
static struct settings in_force;

/* While Mono has this mask, its lines about the collector are only for us. It is 0 if the user has
 * asked for them, or if they are off. */
static _Atomic unsigned private_mask;

/* Mono has one level for all subjects. So we can raise it only if we may drop the other subjects,
 * and only at the default level do they have no lines. */
static struct settings with_gc_lines(struct settings settings)
{
    if (settings.level <= LEVEL_ERROR)
        return (struct settings){OWN_LEVEL, SUBJECT_GC | OWN_SUBJECT};
    if (settings.level >= LEVEL_INFO && !(settings.mask & SUBJECT_GC))
        settings.mask |= SUBJECT_GC | OWN_SUBJECT;
    return settings;
}

static void update_settings(void)
{
    const struct settings found = {mono_internal_current_level, mono_internal_current_mask};
    if (has_begun && found.level == in_force.level && found.mask == in_force.mask)
        return;
    if (has_begun)
        tell(&(struct gct_mono_log_line){.kind = GCT_MONO_LOG_GAP, .reason = ""});
    if (!has_begun || found.level != in_force.level)
        users.level = found.level;
    if (!has_begun || found.mask != in_force.mask)
        users.mask = found.mask;
    has_begun = true;
    in_force = with_gc_lines(users);
    atomic_store(&private_mask, in_force.mask != users.mask ? in_force.mask : 0);
    /* Other threads are running, and must never find our level together with the user's mask. */
    if (in_force.level != OWN_LEVEL)
        __atomic_store_n(&mono_internal_current_level, in_force.level, __ATOMIC_SEQ_CST);
    __atomic_store_n(&mono_internal_current_mask, in_force.mask, __ATOMIC_SEQ_CST);
    __atomic_store_n(&mono_internal_current_level, in_force.level, __ATOMIC_SEQ_CST);
}

bool gct_mono_keep_sgen_log_on(void)
{
    if (tell)
        update_settings();
    return atomic_load(&private_mask) != 0;
}

/* `values` has a letter for each argument: r is the reason, p, m and l are the promoted, major and
 * large sizes, and s, d and n are a string, a double and a number that we skip. */
static const struct {
    enum gct_mono_line_kind kind;
    const char *format;
    const char *values;
} known_lines[] = {
    {GCT_MONO_LOG_MINOR,
     "GC_MINOR%s: (%s) time %.2fms, %s promoted %luK major size: %luK in use: %luK los size: %luK "
     "in use: %luK",
     "srdspnmnl"},
    {GCT_MONO_LOG_MAJOR, "GC_MAJOR%s: (%s) time %.2fms, %s los size: %luK in use: %luK", "srdsnl"},
    {GCT_MONO_LOG_CONCURRENT_START, "GC_MAJOR_CONCURRENT_START: (%s)", "r"},
    {GCT_MONO_LOG_CONCURRENT_FINISH,
     "GC_MAJOR_CONCURRENT_FINISH: (%s) time %.2fms, %s los size: %luK in use: %luK", "rdsnl"},
    {GCT_MONO_LOG_SWEEP, "GC_MAJOR_SWEEP: major size: %luK in use: %luK", "nm"},
    {GCT_MONO_LOG_DEGRADED,
     "Warning: Degraded allocation.  Consider increasing nursery-size if the warning persists.",
     ""},
};

static void take_size(char letter, uint64_t bytes, struct gct_mono_log_line *line)
{
    if (letter == 'p')
        line->promoted_bytes = bytes;
    else if (letter == 'm')
        line->major_bytes = bytes;
    else if (letter == 'l')
        line->large_bytes = bytes;
}

static void read_line(enum gct_mono_line_kind kind, const char *values, va_list arguments)
{
    struct gct_mono_log_line line = {.kind = kind, .reason = ""};
    va_list left;
    va_copy(left, arguments);
    for (const char *letter = values; *letter; letter++) {
        if (*letter == 'r' || *letter == 's') {
            const char *text = va_arg(left, const char *);
            line.reason = *letter == 'r' ? text : line.reason;
        } else if (*letter == 'd') {
            (void)va_arg(left, double);
        } else {
            take_size(*letter, (uint64_t)va_arg(left, unsigned long) * KIB, &line);
        }
    }
    va_end(left);
    tell(&line);
}

/* Whether this is the format of one of the lines that we have switched on. */
static bool is_about_collector(const char *format)
{
    static const char *const beginnings[] = {"GC_", "Warning: Degraded allocation",
                                             "Warning: Repeated degraded allocation", "OBJECT %s"};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (*format == *beginnings[i] && gct_name_has_prefix(format, beginnings[i]))
            return true;
    return false;
}

static __attribute__((format(printf, 2, 0))) int on_vasprintf(char **text, const char *format,
                                                              va_list arguments)
{
    if (is_about_collector(format)) {
        for (size_t i = 0; i < COUNT_OF(known_lines); i++)
            if (strcmp(format, known_lines[i].format) == 0)
                read_line(known_lines[i].kind, known_lines[i].values, arguments);
        if (__atomic_load_n(&mono_internal_current_mask, __ATOMIC_SEQ_CST) ==
            atomic_load(&private_mask))
            return -1;
    }
    return vasprintf(text, format, arguments);
}

/* A Mono that was built with _FORTIFY_SOURCE calls this form. */
static __attribute__((format(printf, 3, 0))) int
on_checked_vasprintf(char **text, int checks, const char *format, va_list arguments)
{
    (void)checks;
    return on_vasprintf(text, format, arguments);
}

/* Another version may have lines that we would fail to hold back. */
static bool is_known_version(void)
{
    char *version = mono_get_runtime_build_info();
    bool is_known = gct_name_has_prefix(version, "6.");
    mono_free(version);
    return is_known && &mono_internal_current_level && &mono_internal_current_mask;
}

void gct_mono_read_sgen_log(void (*listener)(const struct gct_mono_log_line *line))
{
    if (gct_mono_uses_boehm() || !is_known_version())
        return;
    bool has_plain = GCT_MONO_REDIRECT("vasprintf", on_vasprintf);
    bool has_checked = GCT_MONO_REDIRECT("__vasprintf_chk", on_checked_vasprintf);
    if (has_plain || has_checked)
        tell = listener;
}
