# A script: writes OUTPUT, a C source that defines the string NAME as the contents of FILES.
set(text "")
foreach(file IN LISTS FILES)
    file(READ ${file} contents)
    # A browser's tools would ask for the source map.
    string(REGEX REPLACE "(//|/\\*)# sourceMappingURL=[^\n]*" "" contents "${contents}")
    string(APPEND text "${contents}\n")
endforeach()
string(HEX "${text}" hex)
string(REGEX REPLACE ".." "'\\\\x\\0'," characters "${hex}")
file(WRITE ${OUTPUT} "#include \"output/html/files.h\"\nconst char ${NAME}[] = {${characters}0};\n")
