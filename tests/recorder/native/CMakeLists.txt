# Builds the native program that tests/cli/test_record_symbols.py samples, and its plugins.
set(folder ${PROJECT_BINARY_DIR}/tests/native)

add_executable(native-host native_host.cpp)
set_target_properties(native-host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
target_link_libraries(native-host PRIVATE gctrail_shared ${CMAKE_DL_LIBS})
# Unlike the plugins, the host is not position-independent, so the test covers both kinds of file.
target_link_options(native-host PRIVATE -no-pie LINKER:--build-id)

# The plugins differ only in the name of one function.
function(native_plugin name build_id)
    add_library(${name} MODULE plugin.c)
    set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder})
    target_compile_definitions(${name} PRIVATE SPIN=spin_${name})
    target_link_options(${name} PRIVATE LINKER:--build-id=${build_id})
    gct_strict(${name})
endfunction()
native_plugin(red sha1)
native_plugin(tan sha1)
native_plugin(wan none)
