# Turns a --help text into part of the manual page. The variable `command` names the command whose
# help it is, and is empty for the help of gctrail itself.

function roff(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\\\-", text)
    gsub(/'/, "\\\\(aq", text)
    gsub(/…/, "...", text)
    while (sub(/`/, "\\\\fB", text))
        sub(/`/, "\\\\fP", text)
    return "\\&" text
}

function end_block() {
    if (block == "examples")
        print ".EE\n.RE"
    block = ""
}

BEGIN { if (command) print ".SS " roff(command) }

/^$/ { end_block(); next }
/^(Help|Application) Options:$/ || /^Usage:$/ || /^  -h, --help / { next }

!command && NR == 1 { purpose = $0; next }
!command && sub(/^Usage: /, "") {
    print ".SH SYNOPSIS\n" roff($0) "\n.SH DESCRIPTION\n" roff(purpose)
    next
}
!command && sub(/^Exit status: /, "") { print ".SH EXIT STATUS\n" roff($0); next }
command && NR == 2 { sub(/^ +/, ""); print ".B " roff($0); next }

/^Examples?:$/ { print ".PP\n" $0 "\n.RS 4\n.EX"; block = "examples"; next }
block == "examples" { sub(/^  /, ""); print roff($0); next }

# A line of a list has an option or a command, then two or more spaces, and then the description.
/^  [^ ]/ && match(substr($0, 3), /  +/) {
    print ".TP\n.B " roff(substr($0, 3, RSTART - 1)) "\n" roff(substr($0, 2 + RSTART + RLENGTH))
    block = "list"
    next
}

{
    if (!block)
        print ".PP"
    block = "text"
    sub(/^ +/, "")
    print roff($0)
}

END { end_block() }
