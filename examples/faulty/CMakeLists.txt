# faulty-collector: the example collector with bugs that the variable FAULT switches on. They are
# put into copies of its sources, so that the tutorial stays clean.

get_target_property(sources example-collector SOURCES)
list(TRANSFORM sources REPLACE "^collector/" "")
set(tutorial ${CMAKE_CURRENT_SOURCE_DIR}/../collector)
foreach(file IN LISTS sources)
    file(READ ${tutorial}/${file} text_of_${file})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tutorial}/${file})
endforeach()

# In `replacement`, FAULT( stands for fault("NAME", and @ for the code that it replaces.
function(inject name file code replacement)
    string(FIND "${text_of_${file}}" "${code}" first)
    string(FIND "${text_of_${file}}" "${code}" last REVERSE)
    if(first EQUAL -1 OR NOT first EQUAL last)
        message(FATAL_ERROR "${name}: ${file} must have exactly one `${code}`")
    endif()
    string(REPLACE "FAULT(" "fault(\"${name}\", " replacement "${replacement}")
    string(REPLACE "@" "${code}" replacement "${replacement}")
    string(REPLACE "${code}" "${replacement}" text "${text_of_${file}}")
    set(text_of_${file} "${text}" PARENT_SCOPE)
    set(names ${names} ${name} PARENT_SCOPE)
endfunction()

include(faults.cmake)

foreach(file IN LISTS sources)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${file}.new "#include \"fault.h\"\n${text_of_${file}}")
    configure_file(${CMAKE_CURRENT_BINARY_DIR}/${file}.new ${file} COPYONLY)
endforeach()
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
list(JOIN names " " names)
add_executable(faulty-collector fault.c ${sources})
target_include_directories(faulty-collector PRIVATE . ${tutorial})
target_compile_definitions(faulty-collector PRIVATE FAULT_NAMES="${names}")
target_link_libraries(faulty-collector PRIVATE gctrail_static Threads::Threads)
gct_strict(faulty-collector)
