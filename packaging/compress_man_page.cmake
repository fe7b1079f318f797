# Run by CPack on the staged files, as Debian wants its manual pages compressed.
file(GLOB_RECURSE page ${CPACK_TEMPORARY_DIRECTORY}/gctrail.1)
execute_process(COMMAND gzip -9n ${page} COMMAND_ERROR_IS_FATAL ANY)
