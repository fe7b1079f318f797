# Each file test_NAME.c here is a unit test of the analysis library, and is called analysis_NAME.
add_library(gct_scripted_trace OBJECT scripted_trace.c)
target_link_libraries(gct_scripted_trace PUBLIC gct_test_support gct_analysis)
target_link_options(gct_scripted_trace INTERFACE LINKER:--wrap=clock_gettime)

file(GLOB files CONFIGURE_DEPENDS test_*.c)
foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WE)
    string(REGEX REPLACE ^test_ analysis_ name ${name})
    gct_test(${name} ${file})
    target_link_libraries(test_${name} PRIVATE gct_scripted_trace)
endforeach()

# This test's cursors read ahead on several threads.
set_tests_properties(analysis_driver PROPERTIES LABELS concurrent)
add_dependencies(concurrent_tests test_analysis_driver)

target_sources(test_analysis_leak_simulation PRIVATE simulated_program.c)

# The view of `top` is part of the program. This test takes all of it that needs no terminal.
file(GLOB screen_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/output/screen/*.c)
list(FILTER screen_sources EXCLUDE REGEX "/display.c$")
target_sources(test_analysis_screen PRIVATE ${screen_sources})

# The pool of workers is part of the program too.
target_sources(test_analysis_workers PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/many/workers.c)
set_tests_properties(analysis_workers PROPERTIES LABELS concurrent)
add_dependencies(concurrent_tests test_analysis_workers)
