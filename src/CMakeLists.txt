function(gct_objects name)
    add_library(${name} OBJECT ${ARGN})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
        ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${XXHASH_INCLUDE_DIRS})
    target_link_libraries(${name} PUBLIC PkgConfig::ZSTD)
    gct_strict(${name})
endfunction()

# Makes lib<file>.a as the target <name>_static, and lib<file>.so as <name>_shared.
function(gct_library name file objects)
    foreach(kind STATIC SHARED)
        string(TOLOWER ${name}_${kind} target)
        add_library(${target} ${kind} $<TARGET_OBJECTS:gct_common> $<TARGET_OBJECTS:${objects}>)
        set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} SOVERSION 0)
        target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include)
        target_link_libraries(${target} PRIVATE PkgConfig::ZSTD ${ARGN})
    endforeach()
endfunction()

# What the recorder and the reader share. It needs only libc and zstd.
gct_objects(gct_common
    event/match.c
    event/schema.c
    event/vocabulary.c
    format/gct/column_avx2.c
    format/gct/column_encode.c
    format/gct/encoder.c
    format/gct/file_io.c
    format/gct/layout.c
    format/gct/merge.c
    format/gct/wire.c)

gct_objects(gct_record
    record/copy_blocks.c
    record/drain.c
    record/emit.c
    record/fork.c
    record/lifecycle.c
    record/os.c
    record/output_path.c
    record/pass.c
    record/process.c
    record/rings.c
    record/sample.c
    record/settings.c
    record/sgen.c
    record/thread.c
    record/tick.c
    record/trace_file.c)
gct_library(gctrail gctrail gct_record Threads::Threads)
# The drain must never enter the dynamic linker, and its code must outlive a dlclose.
set(GCT_RECORDER_LINK_OPTIONS LINKER:-z,now LINKER:-z,nodelete)
set(GCT_RECORDER_LINK_OPTIONS ${GCT_RECORDER_LINK_OPTIONS} PARENT_SCOPE)
target_link_options(gctrail_shared PRIVATE ${GCT_RECORDER_LINK_OPTIONS})

gct_objects(gct_read
    format/damage.c
    format/decompress.c
    format/filter.c
    format/gct/block.c
    format/gct/chunks.c
    format/gct/column_decode.c
    format/gct/header.c
    format/gct/native_format.c
    format/gct/recover.c
    format/gct/writer.c
    format/input.c
    format/pieces.c
    format/reader.c
    format/sgen/codec.c
    format/sgen/detect.c
    format/sgen/dialect.c
    format/sgen/header.c
    format/sgen/open.c
    format/sgen/plausible.c
    format/sgen/sgen_format.c
    format/sgen/skim.c
    format/sgen/variant.c
    format/sgen/writer.c
    format/stream_source.c
    format/trace.c
    format/window.c)
target_link_libraries(gct_read PRIVATE PkgConfig::GLIB PkgConfig::ZLIB)
gct_library(gctrail_read gctrail-read gct_read PkgConfig::GLIB PkgConfig::ZLIB)

add_executable(gctrail
    analyze/allocs.c
    analyze/completeness.c
    analyze/event_row.c
    analyze/grep.c
    analyze/info.c
    analyze/names.c
    analyze/pause_list.c
    analyze/pauses.c
    analyze/scan.c
    analyze/sgen_pause_times.c
    analyze/sgen_search.c
    analyze/table.c
    analyze/utilisation.c
    cli/adapters.c
    cli/allocs.c
    cli/analysis.c
    cli/child.c
    cli/command.c
    cli/convert.c
    cli/grep.c
    cli/info.c
    cli/main.c
    cli/open_trace.c
    cli/output_file.c
    cli/pauses.c
    cli/record.c
    cli/sgen_grep.c
    cli/terminal.c
    cli/values.c
    present/cell.c
    present/csv.c
    present/json.c
    present/sgen_readers.c
    present/sgen_text.c
    present/sgen_wording.c
    present/text.c)
target_include_directories(gctrail PRIVATE .)
target_compile_definitions(gctrail PRIVATE GCT_ADAPTER_FOLDER="${GCT_ADAPTER_FOLDER}")
target_link_libraries(gctrail PRIVATE gctrail_read_static gctrail_static
    PkgConfig::GLIB PkgConfig::JSON_C m)
gct_strict(gctrail)
