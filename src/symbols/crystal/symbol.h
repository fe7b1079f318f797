/* Takes apart the symbols that the Crystal compiler writes. They have these forms:
 *
 *     *Job@Work#crunch<Int32>:UInt64    an instance method of Job, which Work declares
 *     *Node::new:label<String>:Node     a class method, called with a named argument
 *     *load<Int32>:Nil                  a method outside any type
 *     ~proc2Proc(Nil)@app.cr:41         a captured block or a proc literal
 *     ~Audit::LOG:init                  the initializer of a constant or a class variable
 *     Store::index                      a constant or a class variable
 *
 * The linkers lld and mold take an @ for the start of a version, and cut the symbol off there. That
 * leaves only the receiver of a method, as in *Job, and a block without its place.
 *
 * Free every result that is not const with g_free. */
#ifndef GCT_SYMBOLS_CRYSTAL_SYMBOL_H
#define GCT_SYMBOLS_CRYSTAL_SYMBOL_H

#include <glib.h>
#include <stdbool.h>

/* The types are written as in the source. `receiver` and `owner` are empty outside any type. */
struct gct_crystal_method {
    char *receiver;
    bool is_virtual; /* the code serves the receiver's subclasses too */
    char *owner;     /* the type that declares the method, without its type parameters */
    bool is_class_method;
    char *name;
    char *arguments; /* their names and types, as the symbol has them */
    char *result;
};
typedef struct gct_crystal_method gct_crystal_method;

/* Returns NULL if the symbol is not that of a method. */
gct_crystal_method *gct_crystal_method_parse(const char *symbol);
void gct_crystal_method_free(gct_crystal_method *method);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_crystal_method, gct_crystal_method_free)

/* Returns the receiver in a method's symbol that a linker has cut off, or else NULL. The name of a
 * virtual receiver ends with a plus sign. */
char *gct_crystal_lone_receiver(const char *symbol);

/* Returns a name such as "Work#crunch", "Node.new" or "load". */
char *gct_crystal_method_name(const char *owner, bool is_class_method, const char *name);

/* Returns the file in which the block with this symbol begins, and sets `line`. Returns NULL for
 * any other symbol. The path is relative if it lies under the compiler's working directory. */
char *gct_crystal_block_place(const char *symbol, unsigned *line);

/* Returns a name such as "Audit::LOG" or "Store.@@index". */
char *gct_crystal_variable_name(const char *symbol);

/* Removes the marks that only the compiler uses from the name of a type, as in "Array(Shape+)". */
char *gct_crystal_type_name(const char *start, size_t length);

/* Whether the standard library has this type or, if the name is in lower case, this method outside
 * any type. A program may add methods to such a type, so a file's path is the better evidence. */
bool gct_crystal_is_standard_name(const char *name);

#endif
