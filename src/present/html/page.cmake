# Builds the files of the HTML report into the program.
