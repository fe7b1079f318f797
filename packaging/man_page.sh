#!/usr/bin/env bash
# Writes the manual page from the program's own help: man_page.sh PROGRAM DESCRIPTION OUTPUT
set -euo pipefail
export LC_ALL=C.UTF-8
program=$1
here=$(dirname "$0")

overview=$("$program" --help)
mapfile -t commands < <(sed -nE '/^Examples:/q; s/^  ([a-z-]+) .*/\1/p' <<<"$overview")
{
    echo ".TH GCTRAIL 1 \"\" \"$("$program" --version)\" \"User Commands\""
    printf '.nh\n.ad l\n.SH NAME\ngctrail \\- %s\n' "${2,}"
    awk -f "$here/help_to_man.awk" <<<"$overview"
    echo ".SH COMMANDS"
    for command in "${commands[@]}"; do
        "$program" "$command" --help | awk -v command="$command" -f "$here/help_to_man.awk"
    done
    cat "$here/man_page_end.1"
} >"$3.new"
mv "$3.new" "$3"
