# The dynamic linker of a 32-bit program warns about a preloaded library of 64 bits. So `record`
# preloads platforms/${PLATFORM}/libgctrail-boehm.so, in which glibc puts its name for the processor.
# This file makes those folders. The 64-bit ones link to the stubs, and to the adapter that the stubs
# look for beside themselves. The 32-bit ones have an empty library.
set(platforms ${folder}/platforms)

# musl leaves the variable as it is, and a shell that evaluates the path leaves nothing of it.
foreach(platform x86_64/ haswell/ xeon_phi/ "\${PLATFORM}/" "")
    string(REGEX REPLACE ".+" "../" up "${platform}")
    file(MAKE_DIRECTORY "${platforms}/${platform}")
    foreach(file libgctrail-boehm.so libgctrail-boehm-adapter.so)
        file(CREATE_LINK ../${up}${file} "${platforms}/${platform}${file}" SYMBOLIC)
    endforeach()
endforeach()

# It needs no 32-bit headers or libraries, so every x86-64 compiler can build it.
file(MAKE_DIRECTORY ${platforms}/i686)
file(CREATE_LINK i686 ${platforms}/i586 SYMBOLIC)
add_custom_command(TARGET gctrail-boehm POST_BUILD
    COMMAND ${CMAKE_C_COMPILER} -m32 -shared -nostdlib -Wl,-z,noexecstack -x c /dev/null
        -o ${platforms}/i686/libgctrail-boehm.so
    VERBATIM)

install(DIRECTORY ${platforms} DESTINATION ${GCT_ADAPTER_FOLDER})
