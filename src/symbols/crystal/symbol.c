/* Parses Crystal's symbols; see symbol.h. */
#include "symbols/crystal/symbol.h"

#include <string.h>

/* A private type or method has its file's absolute path as a namespace, which ends like this. */
#define FILE_NAMESPACE_END ".cr::"

static const char *skip_file_namespace(const char *text)
{
    const char *end = *text == '/' ? strstr(text, FILE_NAMESPACE_END) : NULL;
    return end ? end + strlen(FILE_NAMESPACE_END) : text;
}

/* Skips the mark that the compiler puts before a type of a C library. */
static const char *skip_c_mark(const char *text)
{
    static const char *const marks[] = {"struct.", "union.", "enum."};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (g_str_has_prefix(text, marks[i]))
            return text + strlen(marks[i]);
    return text;
}

static bool starts_type(const char *text)
{
    text = skip_c_mark(skip_file_namespace(text));
    return g_ascii_isupper(*text) || *text == '(';
}

char *gct_crystal_type_name(const char *start, size_t length)
{
    g_autofree char *type = g_strndup(start, length);
    GString *name = g_string_new(NULL);
    for (const char *at = type; *at;) {
        const char *next = skip_c_mark(skip_file_namespace(at));
        if (next != at)
            at = next;
        else if (g_str_has_prefix(at, ":Module") && (at == type || at[-1] != ':'))
            at += strlen(":Module");
        else if (*at++ != '+')
            g_string_append_c(name, at[-1]);
    }
    return g_string_free(name, FALSE);
}

/* Returns where the type that starts at `text` ends, which is at an @, a # or the :: before the
 * name of a class method. Returns NULL if there is none of these. */
static const char *end_of_type(const char *text)
{
    int depth = 0;
    for (const char *at = text; *(at = skip_file_namespace(at)); at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 &&
            (*at == '@' || *at == '#' || (g_str_has_prefix(at, "::") && !g_ascii_isupper(at[2]))))
            return at;
    }
    return NULL;
}

/* The < that opens the arguments can follow an operator that is made of the same character, so an
 * operator ends at the last place where the rest of a symbol can begin. */
static size_t length_of_name(const char *text)
{
    enum { LONGEST_OPERATOR = 3 };
    if (!g_ascii_ispunct(*text) || *text == '_')
        return strcspn(text, "<:'");
    size_t length = MIN(strspn(text, "+-*/%&|^<>=!~[]?`"), LONGEST_OPERATOR);
    while (length > 1 && !strchr("<:'", text[length]))
        length--;
    return length;
}

/* Returns the colon before the result's type, or the end of the text. */
static const char *end_of_arguments(const char *text)
{
    bool is_in_brackets = false;
    for (; *text; text++) {
        if (*text == '<' || *text == '>')
            is_in_brackets = *text == '<';
        else if (*text == ':' && !is_in_brackets && starts_type(text + 1))
            break;
    }
    return text;
}

/* Reads the receiver and the owner, and returns the start of the method's name, or NULL. */
static const char *parse_types(const char *text, gct_crystal_method *method)
{
    const char *end = end_of_type(text);
    if (!end)
        return NULL;
    method->receiver = gct_crystal_type_name(text, (size_t)(end - text));
    method->is_virtual = end[-1] == '+';
    if (*end == '@') {
        text = end + 1;
        end = end_of_type(text);
        if (!end || *end == '@')
            return NULL;
    }
    method->owner = gct_crystal_type_name(text, (size_t)(end - text));
    char *parameters = strchr(method->owner, '(');
    if (parameters && parameters != method->owner)
        *parameters = '\0';
    method->is_class_method = *end == ':';
    return end + (method->is_class_method ? strlen("::") : strlen("#"));
}

gct_crystal_method *gct_crystal_method_parse(const char *symbol)
{
    if (*symbol++ != '*')
        return NULL;
    gct_crystal_method *method = g_new0(gct_crystal_method, 1);
    const char *name = skip_file_namespace(symbol);
    if (starts_type(symbol)) {
        name = parse_types(symbol, method);
    } else {
        method->receiver = g_strdup("");
        method->owner = g_strdup("");
    }
    size_t length = name ? length_of_name(name) : 0;
    if (length == 0) {
        gct_crystal_method_free(method);
        return NULL;
    }
    method->name = g_strndup(name, length);
    const char *arguments = name + length + strspn(name + length, "'");
    const char *end = end_of_arguments(arguments);
    method->arguments = g_strndup(arguments, (size_t)(end - arguments));
    const char *result = *end ? end + 1 : end;
    method->result = gct_crystal_type_name(result, strlen(result));
    return method;
}

void gct_crystal_method_free(gct_crystal_method *method)
{
    g_free(method->receiver);
    g_free(method->owner);
    g_free(method->name);
    g_free(method->arguments);
    g_free(method->result);
    g_free(method);
}

char *gct_crystal_lone_receiver(const char *symbol)
{
    if (*symbol++ != '*' || !starts_type(symbol) || end_of_type(symbol))
        return NULL;
    g_autofree char *type = gct_crystal_type_name(symbol, strlen(symbol));
    return g_strconcat(type, g_str_has_suffix(symbol, "+") ? "+" : "", NULL);
}

char *gct_crystal_method_name(const char *owner, bool is_class_method, const char *name)
{
    return *owner ? g_strconcat(owner, is_class_method ? "." : "#", name, NULL) : g_strdup(name);
}

char *gct_crystal_block_place(const char *symbol, unsigned *line)
{
    const char *file = g_str_has_prefix(symbol, "~proc") ? strstr(symbol, ")@") : NULL;
    const char *colon = file ? strrchr(file, ':') : NULL;
    guint64 number = 0;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXINT, &number, NULL))
        return NULL;
    *line = (unsigned)number;
    file += strlen(")@");
    return g_strndup(file, (size_t)(colon - file));
}

char *gct_crystal_variable_name(const char *symbol)
{
    symbol = skip_file_namespace(symbol);
    /* The optimiser splits a struct into variables with suffixes such as ".0". */
    g_autofree char *name = g_strndup(symbol, strcspn(symbol, "."));
    char *separator = g_strrstr(name, "::");
    if (!separator || !g_ascii_isupper(*name))
        return g_strdup(symbol);
    if (g_ascii_isupper(separator[2]))
        return g_steal_pointer(&name);
    *separator = '\0';
    return g_strconcat(name, ".@@", separator + 2, NULL);
}

bool gct_crystal_is_standard_name(const char *name)
{
    static const char names[] =
        " ArgumentError Array Atomic Base64 Benchmark BigDecimal BigFloat BigInt BigRational"
        " BitArray Bool Box CSV Channel Char Class Colorize Comparable Complex Compress Crypto"
        " Crystal Deque Digest Dir DivisionByZeroError ECR ENV Enum Enumerable Errno Exception"
        " Fiber File FileUtils Float Float32 Float64 GC HTML HTTP Hash INI IO IndexError Indexable"
        " Int Int128 Int16 Int32 Int64 Int8 Intrinsics InvalidByteSequenceError Iterable Iterator"
        " JSON KeyError LLVM Levenshtein LibC Log MIME Math Mutex NamedTuple Nil NilAssertionError"
        " NotImplementedError Number OAuth OAuth2 Object OpenSSL OptionParser OverflowError Path"
        " Pointer PrettyPrint Proc Process Random Range Reference Regex RuntimeError"
        " SemanticVersion Set Signal Slice Socket Spec StaticArray Steppable String StringPool"
        " StringScanner Struct Symbol Sync System SystemError TCPServer TCPSocket IPSocket Termios"
        " Thread Time Tuple TypeCastError UDPSocket UInt128 UInt16 UInt32 UInt64 UInt8 UNIXServer"
        " UNIXSocket URI UUID Unicode Union Value WaitGroup WeakRef XML YAML"
        " ` abort at_exit caller exit gets p pp print printf puts raise raise_without_backtrace"
        " rand read_line sleep spawn sprintf system ";
    g_autofree char *word = g_strdup_printf(" %.*s ", (int)strcspn(name, ":("), name);
    return strstr(names, word) != NULL;
}
