#!/usr/bin/env bash
# Fails if an include goes against the direction of docs/design.md.
set -euo pipefail
cd "$(dirname "$0")/.."

# What describes a format, and not its bytes.
descriptions='format/(trace|call_run|hurry|gct/failure)\.h|format/mlpd/mlpd\.h|format/sgen/(dialect|variant)\.h'

# For each folder, what its includes with a path may begin with.
declare -A allowed=(
    [include]='gctrail/'
    [adapters]='gctrail/|record/note\.h|\.\./(\.\./)?(common/|[a-z_]+\.h)'
    [examples]='gctrail/|\.\./collector/'
    [src/event]='gctrail/|event/'
    [src/format]='gctrail/|event/|format/'
    [src/record]='gctrail/|event/|record/|format/gct/'
    [src/symbols]='gctrail/|event/|symbols/'
    [src/analyze]="gctrail/|event/|analyze/|symbols/|$descriptions"
    [src/present]="gctrail/|event/|analyze/|present/|$descriptions"
    [src/cli]='gctrail/|event/|analyze/|present/|cli/|format/|record/|symbols/'
)

status=0
for folder in include adapters examples src/*/; do
    folder=${folder%/}
    rule=${allowed[$folder]:?"$folder has no rule here"}
    if grep -rnE --include='*.[ch]' '^ *# *include +("[^"]*/|<gctrail/)' "$folder" |
        grep -vE "include +[\"<]($rule)" >&2; then
        echo "check_includes: $folder may include only: $rule" >&2
        status=1
    fi
done
exit $status
