# The generators of the files that follow from the event table, and the tests that those files are
# up to date. The target update_NAME writes a file afresh.
function(gct_generator name file)
    add_executable(${name} ${name}.c)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src
        ${PROJECT_SOURCE_DIR}/include)
    gct_strict(${name})
    add_custom_target(update_${name} COMMAND ${name} > ${PROJECT_SOURCE_DIR}/${file} VERBATIM)
    add_test(NAME ${name} COMMAND sh -c
        "\"$0\" | diff -u \"$1\" - || { echo 'Out of date: build update_${name}'; exit 1; }"
        $<TARGET_FILE:${name}> ${PROJECT_SOURCE_DIR}/${file})
endfunction()

gct_generator(events_page docs/events.md)
target_link_libraries(events_page PRIVATE gctrail_static)
gct_generator(emitter_macros include/gctrail/record_macros.h)
