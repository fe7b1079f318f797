# The generator of docs/events.md, and the test that the page is up to date.
add_executable(events_page events_page.c)
set_target_properties(events_page PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(events_page PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(events_page PRIVATE gctrail_static)
gct_strict(events_page)

set(page ${PROJECT_SOURCE_DIR}/docs/events.md)
add_custom_target(update_events_page COMMAND events_page > ${page} VERBATIM)
add_test(NAME events_page COMMAND sh -c
    "\"$0\" | diff -u \"$1\" - || { echo 'Out of date: build update_events_page'; exit 1; }"
    $<TARGET_FILE:events_page> ${page})
