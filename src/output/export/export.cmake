# Builds the Protocol Buffers code of the exports into the program.
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(GCT_PROTOC_C protoc-c REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/messages)
file(MAKE_DIRECTORY ${generated})
add_library(gct_messages STATIC)
foreach(name perfetto pprof)
    add_custom_command(OUTPUT ${generated}/${name}.pb-c.c ${generated}/${name}.pb-c.h
        COMMAND ${GCT_PROTOC_C} --c_out=${generated} ${name}.proto
        DEPENDS ${CMAKE_CURRENT_LIST_DIR}/${name}.proto
        WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR} VERBATIM)
    target_sources(gct_messages PRIVATE ${generated}/${name}.pb-c.c)
endforeach()
target_include_directories(gct_messages SYSTEM INTERFACE ${generated})
target_link_libraries(gct_messages PUBLIC PkgConfig::PROTOBUF_C)
target_link_libraries(gctrail PRIVATE gct_messages PkgConfig::ZLIB)
