/* Words sites and stacks; see source_cells.h. */
#include "report/source_cells.h"

#include "trace/sites.h"

/* If more of a library's frames than this lie inside the site, the line shows only the innermost
 * one and the one that the program called. */
#define MAX_LIBRARY_FRAMES 3U

gct_worded_site gct_word_site(const struct gct_location *location, const char *fallback,
                              unsigned other_lines)
{
    if (!location)
        return (gct_worded_site){fallback, NULL, g_strdup(fallback)};
    g_autofree char *text = gct_location_text(location);
    return (gct_worded_site){location->name, location,
                             other_lines > 0 && location->line > 0
                                 ? g_strdup_printf("%s and %u more line%s", text, other_lines,
                                                   other_lines > 1 ? "s" : "")
                                 : g_steal_pointer(&text)};
}

void gct_worded_site_clear(gct_worded_site *site)
{
    g_free(site->text);
}

const char *gct_type_beside(const char *type, const char *site)
{
    const char *rest = type && site && g_str_has_prefix(type, site) ? type + strlen(site) : "";
    return g_str_has_prefix(rest, " (") ? rest + 1 : type;
}

/* A managed method's parameters are left out, because they would make a stack too long to read. */
char *gct_word_frame(const struct gct_location *frame, bool with_line)
{
    if (!frame)
        return g_strdup(GCT_UNKNOWN_SITE);
    const char *name = frame->function;
    const char *parameters = g_str_has_suffix(name, ")") ? g_strrstr(name, " (") : NULL;
    g_autofree char *function =
        parameters ? g_strndup(name, (size_t)(parameters - name)) : g_strdup(name);
    return gct_location_text(&(struct gct_location){.function = function,
                                                    .file = frame->file,
                                                    .short_file = frame->short_file,
                                                    .line = with_line ? frame->line : 0});
}

static bool is_own(const struct gct_location *frame)
{
    return !frame || frame->role == GCT_ROLE_PROGRAM;
}

/* Whether the C library starts every process or thread with this frame. The program's entry point
 * lies beyond it, and would otherwise count as its outermost function. */
static bool is_start_up_frame(const struct gct_location *frame)
{
    return frame && (g_str_has_prefix(frame->function, "__libc_start_") ||
                     g_str_equal(frame->function, "start_thread"));
}

gct_worded_stack gct_word_stack(const GPtrArray *frames, bool has_more, bool with_lines)
{
    uint64_t *texts = g_new(uint64_t, frames->len + 1);
    for (guint i = 0; i < frames->len; i++)
        texts[i] = (uintptr_t)gct_word_frame(frames->pdata[i], with_lines);
    gct_worded_stack stack = {{texts, frames->len}, NULL};
    if (frames->len == 0)
        return stack;
    guint count = 1;
    while (count < frames->len && !is_start_up_frame(frames->pdata[count]))
        count++;
    has_more &= count == frames->len;
    guint own = count;
    while (own > 0 && !is_own(frames->pdata[own - 1]))
        own--;
    count = own > 0 ? own : count;
    guint site = 0;
    while (own > 0 && !is_own(frames->pdata[site]))
        site++;
    GString *text = g_string_new(gct_listed_text(&stack.frames, 0));
    guint next = 1;
    if (site > MAX_LIBRARY_FRAMES) {
        g_string_append(text, " <- ...");
        next = site - 1;
    }
    guint end = MIN(count, site + GCT_FRAMES_FROM_SITE);
    for (; next < end; next++)
        g_string_append_printf(text, " <- %s", gct_listed_text(&stack.frames, next));
    g_string_append(text, has_more || end < count ? " <- ..." : "");
    stack.text = g_string_free(text, FALSE);
    return stack;
}

gct_worded_stack gct_word_attributed_stack(const gct_names *names, struct gct_attribution code,
                                           bool with_lines)
{
    g_autoptr(GPtrArray) frames = gct_shown_frames(names, code.stack, GCT_MAX_SHOWN_FRAMES);
    if (frames->len == 0 && code.site)
        g_ptr_array_add(frames, (void *)code.site);
    return gct_word_stack(frames, false, with_lines);
}

void gct_worded_stack_clear(gct_worded_stack *stack)
{
    for (size_t i = 0; i < stack->frames.count; i++)
        g_free((void *)gct_listed_text(&stack->frames, i));
    g_free((void *)stack->frames.items);
    g_free(stack->text);
}
