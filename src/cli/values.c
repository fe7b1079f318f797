/* Parses addresses, counts, keywords and the names of events. */
#include "cli/values.h"

#include "base/word_list.h"
#include "base/words.h"

#include <string.h>

bool gct_parse_address(const char *text, uint64_t *address)
{
    if (g_ascii_strncasecmp(text, "0x", 2) == 0)
        text += 2;
    return g_ascii_string_to_unsigned(text, 16, 0, UINT64_MAX, address, NULL);
}

bool gct_parse_count(const char *text, uint64_t *count)
{
    return g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, count, NULL);
}

bool gct_parse_top(const struct gct_command *command, const char *text, uint64_t *rows)
{
    if (text && g_ascii_strcasecmp(text, "all") == 0) {
        *rows = UINT64_MAX;
        return true;
    }
    return !text || gct_parse_count(text, rows) ||
           gct_refuse(command, "--top takes a number or all, not \"%s\"", text);
}

bool gct_parse_keyword(const struct gct_command *command, const char *option, const char *text,
                       const char *const *words, unsigned *index)
{
    int found = text ? gct_find_word(words, text, strlen(text)) : (int)*index;
    if (found >= 0) {
        *index = (unsigned)found;
        return true;
    }
    g_autofree char *choices = gct_list_words(words, "or");
    return gct_refuse(command, "%s takes %s, not \"%s\"", option, choices, text);
}

static bool add_kinds(const gct_reader *reader, const char *wanted, GArray *kinds)
{
    g_autofree char *pattern = g_strdelimit(g_ascii_strdown(wanted, -1), "-", '_');
    guint before = kinds->len;
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++) {
        const struct gct_event_type *type = gct_reader_event_type(reader, kind);
        if (type && g_pattern_match_simple(pattern, type->name))
            g_array_append_val(kinds, kind);
    }
    if (kinds->len == before)
        gct_tell("no event is named \"%s\"; `gctrail info` lists those in the trace", wanted);
    return kinds->len > before;
}

bool gct_parse_kinds(const gct_reader *reader, char **lists, GArray *kinds)
{
    for (; lists && *lists; lists++) {
        g_auto(GStrv) names = g_strsplit(**lists ? *lists : " ", ",", 0);
        for (char **name = names; *name; name++)
            if (!add_kinds(reader, g_strstrip(*name), kinds))
                return false;
    }
    return true;
}
