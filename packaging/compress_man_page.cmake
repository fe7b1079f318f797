# Compresses the manual page, as Debian requires. CPack runs this on the staged files.
file(GLOB_RECURSE page ${CPACK_TEMPORARY_DIRECTORY}/gctrail.1)
execute_process(COMMAND gzip -9n ${page} COMMAND_ERROR_IS_FATAL ANY)
