# Makes a folder of stubs for each x86 platform. The dynamic linker of a 32-bit program warns about a
# preloaded 64-bit library. So `record` preloads platforms/${PLATFORM}/libgctrail-boehm.so, where
# glibc replaces the variable by its name for the processor. The 64-bit folders have links to the
# stubs, and to the adapter, which the stubs look for in their own folder. The 32-bit folders have an
# empty library.
set(platforms ${folder}/platforms)

# The last two are for musl, which does not expand ${PLATFORM}, and for a shell script that
# evaluates the path and so expands it to nothing.
foreach(platform x86_64/ haswell/ xeon_phi/ "\${PLATFORM}/" "")
    string(REGEX REPLACE ".+" "../" up "${platform}")
    file(MAKE_DIRECTORY "${platforms}/${platform}")
    foreach(file libgctrail-boehm.so libgctrail-boehm-adapter.so)
        file(CREATE_LINK ../${up}${file} "${platforms}/${platform}${file}" SYMBOLIC)
    endforeach()
endforeach()

# The empty library needs no 32-bit headers or libraries, so any x86-64 compiler can build it.
file(MAKE_DIRECTORY ${platforms}/i686)
file(CREATE_LINK i686 ${platforms}/i586 SYMBOLIC)
add_custom_command(TARGET gctrail-boehm POST_BUILD
    COMMAND ${CMAKE_C_COMPILER} -m32 -shared -nostdlib -Wl,-z,noexecstack -x c /dev/null
        -o ${platforms}/i686/libgctrail-boehm.so
    VERBATIM)

install(DIRECTORY ${platforms} DESTINATION ${GCT_ADAPTER_FOLDER})
