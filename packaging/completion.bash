# Bash completion for gctrail. Commands, options and their values come from the program's own help.

# Prints the names of the commands.
_gctrail_commands() {
    "$1" --help 2>/dev/null | sed -nE '/^Examples:/q; s/^  ([a-z-]+) .*/\1/p'
}

# Prints a line for each option of a command. The line has the long name, the short name (or a
# dot), and the placeholder of the value, which begins with ? if the value is optional. The help
# marks an optional value with the words "--option alone means".
_gctrail_options() {
    local line pattern='^  ((-[a-z]), )?(--[a-z-]+)([= ]([^ ]+))?  +(.*)'
    "$1" "$2" --help 2>/dev/null | while IFS= read -r line; do
        [[ $line =~ $pattern ]] || continue
        local value=${BASH_REMATCH[5]}
        [[ ${BASH_REMATCH[6]} == *"${BASH_REMATCH[3]} alone means"* ]] && value="?$value"
        echo "${BASH_REMATCH[3]} ${BASH_REMATCH[2]:-.} $value"
    done
}

# Completes an option's value from its placeholder, such as gc|sampled|objects. A choice with
# capital letters, such as FILE, stands for arbitrary text and is not offered.
_gctrail_value() {
    local choice choices
    IFS='|' read -ra choices <<<"$1"
    for choice in "${choices[@]}"; do
        [[ $choice != *[[:upper:]]* && $choice == "$2"* ]] && COMPREPLY+=("$choice")
    done
    [[ $1 == FILE ]] || compopt +o default 2>/dev/null
}

_gctrail() {
    local program=${1/#\~\//$HOME/} current=$2 command=${COMP_WORDS[1]}
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help && $COMP_CWORD == 2 ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$(_gctrail_commands "$program") --help --version" \
            -- "$current")
        compopt +o default 2>/dev/null
        return
    fi

    local name letter value names=()
    local -A values=()
    while read -r name letter value; do
        names+=("$name")
        values[$name]=$value
        [[ $letter == . ]] || values[$letter]=$value
    done < <(_gctrail_options "$program" "$command")

    # Bash splits --option=value into three words. `wanted` is the placeholder of the value that the
    # next word must supply, or empty if no option is waiting for one.
    local i word wanted='' options_ended=''
    for ((i = 2; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == = ]]; then
            wanted=${values[${COMP_WORDS[i - 1]}]-?}
            wanted=${wanted#\?}
        elif ((i == COMP_CWORD)); then
            break
        elif [[ $wanted ]]; then
            wanted=''
        elif [[ $word == -- && ! $options_ended ]]; then
            options_ended=yes
        elif [[ $word == -?* && ! $options_ended ]]; then
            [[ ${values[$word]-} == \?* ]] || wanted=${values[$word]-}
        elif [[ $command == record ]]; then
            return # the rest are the recorded program's arguments
        fi
    done

    if [[ $wanted ]]; then
        _gctrail_value "$wanted" "$current"
    elif [[ $current == -* && ! $options_ended ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${names[*]}" -- "$current")
    elif [[ $command == record && $current != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
    fi
    return 0
}

complete -o default -F _gctrail gctrail
