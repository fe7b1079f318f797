# Bash completion for gctrail. Commands, options and their values come from the program's own help.

# Prints the names of the commands.
_gctrail_commands() {
    "$1" --help 2>/dev/null | sed -nE '/^Examples:/q; s/^  ([a-z-]+) .*/\1/p'
}

# Prints a line for each option of a command: its long name, its letter or a dot, and its value,
# which begins with ? if it may be left out.
_gctrail_options() {
    local line pattern='^  ((-[a-z]), )?(--[a-z-]+)([= ]([^ ]+))?  +(.*)'
    "$1" "$2" --help 2>/dev/null | while IFS= read -r line; do
        [[ $line =~ $pattern ]] || continue
        local value=${BASH_REMATCH[5]}
        [[ ${BASH_REMATCH[6]} == *"without =$value"* ]] && value="?$value"
        echo "${BASH_REMATCH[3]} ${BASH_REMATCH[2]:-.} $value"
    done
}

# A value such as gc|sampled|objects lists its words; those in capitals stand for anything.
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

    # Bash makes three words of --option=value. `wanted` is the value that the next word would be.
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
