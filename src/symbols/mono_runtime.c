/* Divides the code of Mono's runtime into its collector, its compiler and the rest. It goes by the
 * source file of a function, and by the function's name if the file is not known. */
#include "symbols/language.h"
#include "symbols/text_lists.h"

#include <string.h>

static void *recognise(gct_binary *binary)
{
    /* A program that has the runtime linked in also has code of its own, which keeps its roles. */
    bool is_runtime =
        gct_has_any_prefix(basename(gct_binary_path(binary)), GCT_TEXTS("mono", "libmono")) &&
        gct_binary_function_named(binary, "mono_jit_init");
    return is_runtime ? binary : NULL;
}

static enum gct_role role_of_file(const char *file)
{
    if (gct_has_any_prefix(file, GCT_TEXTS("sgen-", "boehm-gc.")))
        return GCT_ROLE_COLLECTOR;
    /* The folder mono/mini also has the code that runs a program, so the passes are listed. */
    bool is_compiler = gct_has_any_prefix(
        file, GCT_TEXTS("abcremoval.", "alias-analysis.", "branch-opts.", "calls.", "cfgdump.",
                        "cfold.", "decompose.", "dominators.", "intrinsics.", "linear-scan.",
                        "liveness.", "local-propagation.", "memory-access.", "method-to-ir.",
                        "mini.", "mini-amd64.", "mini-arm.", "mini-arm64.", "mini-codegen.",
                        "mini-llvm", "mini-native-types.", "mini-profiler.", "mini-x86.",
                        "seq-points.", "simd-intrinsics", "ssa.", "type-checking."));
    return is_compiler ? GCT_ROLE_JIT : GCT_ROLE_LIBRARY;
}

static enum gct_role role_of_name(const char *name)
{
    if (gct_has_any_prefix(name, GCT_TEXTS("sgen_", "mono_gc_")))
        return GCT_ROLE_COLLECTOR;
    bool is_compiler = gct_has_any_prefix(
        name, GCT_TEXTS("mini_method_compile", "mini_emit_", "mono_jit_compile_method_inner",
                        "mono_method_to_ir", "mono_codegen", "mono_local_", "mono_ssa_",
                        "mono_decompose_", "mono_analyze_liveness", "mono_linear_scan",
                        "mono_spill_global_vars", "mono_handle_global_vregs",
                        "mono_optimize_branches", "mono_arch_output_basic_block"));
    return is_compiler ? GCT_ROLE_JIT : GCT_ROLE_LIBRARY;
}

static void describe_frames(void *binary, uint64_t offset, GArray *frames, GStringChunk *texts)
{
    (void)texts;
    /* A small function that was inlined works for the one that it is in. */
    struct gct_source_place *all = (void *)frames->data;
    const struct gct_source_place *outermost = &all[frames->len - 1];
    const char *file = outermost->file ? outermost->file : gct_binary_object_at(binary, offset);
    enum gct_role role = file ? role_of_file(basename(file)) : GCT_ROLE_LIBRARY;
    if (role == GCT_ROLE_LIBRARY && outermost->symbol)
        role = role_of_name(outermost->symbol);
    for (guint i = 0; i < frames->len; i++)
        if (all[i].role != GCT_ROLE_COLLECTOR)
            all[i].role = role;
}

const struct gct_binary_language gct_mono_binaries = {.recognise = recognise,
                                                      .describe_frames = describe_frames};
