/* Tests the reading of Crystal's symbols and source, which needs no Crystal compiler. */
#include "support/support.h"
#include "symbols/crystal/scopes.h"
#include "symbols/crystal/symbol.h"

#include <glib/gstdio.h>
#include <string.h>

/* Takes ownership of `text`. Either may be NULL. */
static void assert_text(char *text, const char *expected)
{
    assert_string_equal(text ? text : "(none)", expected ? expected : "(none)");
    g_free(text);
}

static const struct {
    const char *symbol;
    const char *name;
    const char *result;
} methods[] = {
    {"*Job@Work#crunch<Int32>:UInt64", "Work#crunch", "UInt64"},
    {"*load<Int32>:Nil", "load", "Nil"},
    {"*Store::head=<Node>:Node", "Store.head=", "Node"},
    {"*File::Error::new:file<String, String>:File::Error+", "File::Error.new", "File::Error"},
    {"*Array(Shape+)@Array(T)::new:Array(Shape+)", "Array.new", "Array(Shape)"},
    {"*Array(String)@Array(T)#<<<String>:Array(String)", "Array#<<", "Array(String)"},
    {"*Path@Comparable(T)#<<Path>:Bool", "Comparable#<", "Bool"},
    {"*Path#<=><Path>:Int32", "Path#<=>", "Int32"},
    {"*Int32@Int#>><Int32>:Int32", "Int#>>", "Int32"},
    {"*ENV::[]?<String>:(String | Nil)", "ENV.[]?", "(String | Nil)"},
    {"*Point#-:Point", "Point#-", "Point"},
    {"*Task#run'':Nil", "Task#run", "Nil"},
    {"*struct.LibC::Stat::new:struct.LibC::Stat", "LibC::Stat.new", "LibC::Stat"},
    {"*Hid(Int32)@/a (b)/c#.cr::Hid(T)#size:Int32", "Hid#size", "Int32"},
    {"*/home/a/app.cr::secret<Int32>:Nil", "secret", "Nil"},
};

static void a_method_is_named_after_the_type_that_declares_it(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        g_autoptr(gct_crystal_method) method = gct_crystal_method_parse(methods[i].symbol);
        assert_non_null(method);
        assert_text(gct_crystal_method_name(method->owner, method->is_class_method, method->name),
                    methods[i].name);
        assert_string_equal(method->result, methods[i].result);
    }
}

/* A linker can cut a symbol short. The sanitized builds check that nothing reads past its end. */
static void a_symbol_that_is_cut_short_is_never_both_a_method_and_a_receiver(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        for (size_t length = 0; length < strlen(methods[i].symbol); length++) {
            g_autofree char *symbol = g_strndup(methods[i].symbol, length);
            g_autoptr(gct_crystal_method) method = gct_crystal_method_parse(symbol);
            g_autofree char *receiver = gct_crystal_lone_receiver(symbol);
            assert_false(method && receiver);
        }
    }
    assert_text(gct_crystal_lone_receiver("*Array(Shape+)"), "Array(Shape)");
    assert_text(gct_crystal_lone_receiver("*Shape+"), "Shape+");
}

static void variables_and_blocks_are_recognised(void **state)
{
    (void)state;
    assert_text(gct_crystal_variable_name("Audit::LOG"), "Audit::LOG");
    assert_text(gct_crystal_variable_name("Crystal::Signal::pipe.0"), "Crystal::Signal.@@pipe");
    assert_text(gct_crystal_variable_name("GC_arrays"), "GC_arrays");
    unsigned line = 0;
    assert_text(gct_crystal_block_place("~proc2Proc(Nil)@src/a@b.cr:41", &line), "src/a@b.cr");
    assert_int_equal(line, 41);
    assert_text(gct_crystal_block_place("~proc2Proc(Nil)", &line), NULL);
}

static const char source[] = "class Done; end\n"                      /* 1 */
                             "module Shop\n"                          /* 2 */
                             "  private abstract class Cart(T) < B\n" /* 3 */
                             "    def self.open(id)\n"                /* 4 */
                             "      text = <<-END\n"                  /* 5 */
                             "unindented\n"                           /* 6 */
                             "      END\n"                            /* 7 */
                             "      new(id)\n"                        /* 8 */
                             "    end\n"                              /* 9 */
                             "  end\n"                                /* 10 */
                             "  class Tag; def initialize; end; end\n"
                             "end\n"      /* 12 */
                             "if ready\n" /* 13 */
                             "  \"\xc3\xa9\" + Hash(A, B(C)).new(1)\n"
                             "  Pool.new(1).class.new\n" /* 15 */
                             "  kind.new\n";

static void the_source_gives_the_declarations_around_a_line_and_the_receiver_of_a_call(void **state)
{
    (void)state;
    assert_true(g_file_set_contents("shop.cr", source, -1, NULL));
    assert_true(g_file_set_contents("shop", "", -1, NULL));
    g_autofree char *path = g_canonicalize_filename("shop.cr", NULL);
    GStatBuf binary;
    g_assert_cmpint(g_stat("shop", &binary), ==, 0);
    gct_crystal_sources *sources = gct_crystal_sources_new(binary.st_mtim, NULL, NULL);
    assert_text(gct_crystal_type_around(sources, path, 8), "Shop::Cart");
    assert_text(gct_crystal_type_around(sources, path, 11), "Shop::Tag");
    assert_text(gct_crystal_type_around(sources, path, 14), "");
    assert_text(gct_crystal_type_around(sources, path, 99), "");
    unsigned def_line = 0;
    assert_text(gct_crystal_method_around(sources, path, 8, &def_line), "Shop::Cart.open");
    assert_int_equal(def_line, 4);
    assert_text(gct_crystal_method_around(sources, path, 14, &def_line), NULL);
    assert_int_equal(gct_crystal_def_at(sources, path, 11, "initialize"), GCT_CRYSTAL_INSTANCE_DEF);
    assert_text(gct_crystal_receiver_at(sources, path, 8, 7, "new"), "");
    assert_text(gct_crystal_receiver_at(sources, path, 14, 9, "new"), "Hash");
    assert_text(gct_crystal_receiver_at(sources, path, 15, 3, "new"), NULL);
    assert_text(gct_crystal_receiver_at(sources, path, 16, 3, "new"), NULL);
    assert_text(gct_crystal_receiver_at(sources, path, 16, 99, "new"), NULL);
    gct_crystal_sources_free(sources);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_is_named_after_the_type_that_declares_it),
        cmocka_unit_test(a_symbol_that_is_cut_short_is_never_both_a_method_and_a_receiver),
        cmocka_unit_test(variables_and_blocks_are_recognised),
        SCRATCH_TEST(the_source_gives_the_declarations_around_a_line_and_the_receiver_of_a_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
