#!/usr/bin/env bash
# Checks that the code has the structure that docs/design.md describes:
#   - each folder includes only the folders that its rule names
#   - no files depend on each other in a circle, counting x.c and x.h as one
#   - every C and CMake file opens with a comment that says what it is for
#   - no analysis names a runtime or a file format, or reads the trace without the driver
set -euo pipefail
cd "$(dirname "$0")/.."

readers='read read/gct read/sgen read/mlpd'
for_analyses='base event trace'
analyses='analyze/pauses analyze/profile analyze/profile/weights analyze/lifetimes analyze/heap
    analyze/survivors analyze/slices analyze/culprits analyze/live analyze/merged
    analyze/search analyze/replay/model analyze/replay/check analyze/replay/life'
check='analyze/replay/check'
for_rules="$for_analyses analyze/replay/model $check"
reports='report report/notices report/summary report/findings report/page report/timeline'
for_languages='base ../adapters/common ../adapters/boehm'
outputs='output output/html output/export output/screen'

# For each folder, the folders under src/ that it may include. It may also include its own files
# and the public headers.
declare -A allowed=(
    [include/gctrail]=''
    [src/base]=''
    [src/event]='base'
    [src/container]='base event'
    [src/control]='base'
    [src/record]='base event container control record/sampler'
    [src/record/sampler]='base event container record'
    [src/read]="base event container $readers"
    [src/read/gct]='base event container read'
    [src/read/sgen]='base event container read'
    [src/read/mlpd]='base event container read'
    [src/symbols]='base event read'
    [src/symbols/crystal]='base event read symbols'
    [src/trace]='base event read symbols'
    [src/runtime]='base event read/sgen read/mlpd trace'
    [src/analyze/pauses]=$for_analyses
    [src/analyze/profile]="$for_analyses analyze/pauses"
    [src/analyze/profile/weights]="$for_analyses analyze/profile"
    [src/analyze/lifetimes]=$for_analyses
    [src/analyze/heap]="$for_analyses analyze/pauses analyze/profile analyze/profile/weights
        analyze/lifetimes"
    [src/analyze/survivors]="$for_analyses analyze/pauses analyze/profile analyze/replay/model"
    [src/analyze/culprits]="$for_analyses analyze/pauses analyze/profile analyze/survivors"
    [src/analyze/slices]="$for_analyses analyze/pauses analyze/profile analyze/survivors"
    [src/analyze/live]="$for_analyses analyze/pauses analyze/profile analyze/lifetimes
        analyze/survivors"
    [src/analyze/merged]="$for_analyses analyze/pauses analyze/profile analyze/search
        analyze/survivors"
    [src/analyze/search]=$for_analyses
    [src/analyze/replay/model]=$for_analyses
    [src/analyze/replay/check]="$for_rules $check/steps $check/barriers $check/references
        $check/walks $check/diagnosis"
    [src/analyze/replay/check/steps]=$for_rules
    [src/analyze/replay/check/barriers]=$for_rules
    [src/analyze/replay/check/references]=$for_rules
    [src/analyze/replay/check/walks]="$for_rules $check/steps $check/references"
    [src/analyze/replay/check/diagnosis]=$for_rules
    [src/analyze/replay/life]="$for_analyses analyze/replay/model"
    [src/report]="$for_analyses container read/sgen read/mlpd runtime $analyses report/notices"
    [src/report/notices]=''
    [src/report/summary]="$for_analyses $analyses report"
    [src/report/timeline]="$for_analyses $analyses report"
    [src/report/findings]="$for_analyses $analyses report report/summary"
    [src/report/page]="$for_analyses runtime $analyses report report/summary report/findings"
    [src/output]="$for_analyses $analyses report"
    [src/output/html]='base report report/findings report/page output'
    [src/output/screen]="$for_analyses $analyses report"
    [src/output/export]="$for_analyses $analyses report report/timeline output"
    [src/cli]="$for_analyses container control record $readers symbols runtime $analyses $reports
        $outputs cli/many cli/running"
    [src/cli/many]="$for_analyses record read symbols runtime report cli"
    [src/cli/running]='base container control record read cli'
    [src/cli/record]='base event container control record read read/gct symbols trace report cli
        cli/running'
    [src/cli/top]="$for_analyses record read runtime analyze/live report output output/screen cli
        cli/running"
    [src/compat/mprof]="$for_analyses read/mlpd record runtime $analyses report output cli"
    [src/compat/sgen_grep]="$for_analyses read read/sgen runtime report output cli"
    [src]='cli compat/mprof compat/sgen_grep'
    [adapters/common]='base control'
    [adapters/mono]='base ../adapters/common'
    [adapters/boehm]='base ../adapters/common ../adapters/boehm/languages'
    [adapters/boehm/languages]="$for_languages"
    [adapters/boehm/languages/guile]="$for_languages ../adapters/boehm/languages"
    [adapters/boehm/languages/crystal]="$for_languages ../adapters/boehm/languages"
    [adapters/boehm/languages/nix]="$for_languages ../adapters/boehm/languages"
    [adapters/boehm/stubs]='../adapters/common ../adapters/boehm'
    [examples/collector]=''
    [examples/faulty]='../examples/collector'
)

status=0
fail() {
    echo "check_includes: $*" >&2
    status=1
}

# Prints "FILE HEADER" for each include of one of our headers, with both paths from the top.
list_includes() {
    local file header
    grep -rE --include='*.[ch]' --include='*.def' '^ *# *include +"' include src adapters examples |
        sed -E 's/:.*include +"([^"]*)".*/ \1/' |
        while read -r file header; do
            if [[ -e src/$header ]]; then
                echo "$file src/$header"
            elif [[ -e ${file%/*}/$header ]]; then
                echo "$file $(realpath --relative-to=. "${file%/*}/$header")"
            fi
        done
}

includes=$(list_includes)
while read -r file header; do
    folder=${file%/*}
    target=${header%/*}
    [[ $target == "$folder" ]] && continue
    if [[ $target == src/* ]]; then target=${target#src/}; else target=../$target; fi
    if [[ ! -v allowed[$folder] ]]; then
        fail "$folder needs a rule in $0"
    elif [[ " ${allowed[$folder]//$'\n'/ } " != *" $target "* ]]; then
        fail "$file may not include $header"
    fi
done <<<"$includes"

if ! circles=$(sed -E 's/\.[ch]( |$)/\1/g' <<<"$includes" | tsort 2>&1 >/dev/null); then
    fail "these files depend on each other in a circle:"$'\n'"$circles"
fi
while read -r file; do
    [[ $(head -c 2 "$file") =~ ^(/\*|//|#\ ) ]] || fail "$file must open by saying what it is for"
done < <(find include src adapters examples tests bench tools -name '*.[ch]' -o -name CMakeLists.txt)
if grep -rniE 'mono([^t]|$)|sgen|mlpd|libgc|boehm|gct_reader_property' src/analyze >&2; then
    fail "an analysis must test a trait, and not name a runtime or a format"
fi
if grep -rnE 'gct_(reader_next|reader_rewind|cursor_)' src/{analyze,report,output,runtime} >&2; then
    fail "events must be read through trace/driver.h"
fi
exit $status
