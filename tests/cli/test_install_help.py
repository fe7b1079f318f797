"""Compares the manual page and the bash completion with the help that both are made from."""

import os
import pty
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, GCTRAIL, ROOT, gctrail, needs_consumer, not_sanitized

pytestmark = not_sanitized

COMPLETION = ROOT / "packaging" / "completion.bash"
UTF8 = {**os.environ, "LC_ALL": "C.UTF-8"}


def help_of(*command):
    return gctrail(*command, "--help", env=UTF8).stdout.decode()


def commands():
    names = re.findall(r"^  (\S+)  ", help_of(), re.M)
    assert {"record", "export", "mprof-report"} < set(names)
    return names


@needs_consumer
def test_the_manual_page_has_every_line_of_help():
    if not shutil.which("man"):
        pytest.skip("man is not installed")
    done = subprocess.run(
        ["man", "--warnings=w", "-l", BUILD / "packaging" / "gctrail.1"],
        env={**UTF8, "MANWIDTH": "2000"},
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    overview, *parts = re.split(r"^   (\S+)\n", done.stdout, flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2]))
    assert list(sections) == commands()
    for section, text in [(overview, help_of()), *((sections[c], help_of(c)) for c in sections)]:
        text = re.sub(r"^(Usage:|Exit status:|\w+ Options:|  -h, --help.*)|`", "", text, flags=re.M)
        for line in text.replace("…", "...").splitlines():
            assert " ".join(line.split()) in " ".join(section.split())


def completions(*lines):
    """Returns the completions that bash offers at the end of each line."""
    script = f"source {shlex.quote(str(COMPLETION))}\n"
    for line in lines:
        words = [str(GCTRAIL), *re.findall(r"=|[^ =]+|(?<= )$|^$", line)]
        script += f"COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}\n"
        script += f"_gctrail {shlex.join([words[0], words[-1].lstrip('=')])}\n"
        script += 'echo "${COMPREPLY[@]}"\n'
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert done.stderr == ""
    return [line.split() for line in done.stdout.splitlines()]


def test_every_command_and_option_is_offered():
    names = commands()
    assert completions("", "help ") == [[*names, "--help", "--version"]] * 2
    assert completions(*(f"{name} --" for name in names)) == [
        re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_of(name), re.M) for name in names
    ]


def test_values_and_programs():
    expected = {
        "record --level ": ["gc", "sampled", "objects"],
        "record --level=": ["gc", "sampled", "objects"],
        "record -o a.gct --level=o": ["objects"],
        "record --cpu --lev": ["--level"],
        "record --cpu=9 --level gc -- readlin": ["readlink"],
        "record --heap readlin": ["readlink"],
        "record --limit readlin": [],
        "record -- mono --lev": [],
        "export t.gct --to p": ["perfetto", "pprof"],
        "pauses t.gct --top ": ["all"],
        "pauses -- --": [],
        "nonsense --": [],
    }
    offered = [list(dict.fromkeys(words)) for words in completions(*expected)]
    assert dict(zip(expected, offered, strict=True)) == expected


def test_in_a_real_shell():
    Path("my trace.gct").touch()
    Path("gctrail").symlink_to(GCTRAIL)
    terminal, theirs = pty.openpty()
    shell = subprocess.Popen(
        ["bash", "--norc", "-i"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env={"PATH": f"{os.getcwd()}:{os.defpath}", "TERM": "dumb", "INPUTRC": os.devnull},
        start_new_session=True,
    )
    os.close(theirs)
    typed = f"source {shlex.quote(str(COMPLETION))}\ngctrail exp\tmy\t--to=j\t-o my\t"
    # Ctrl-A goes to the start of the line, so that it is printed and not run.
    os.write(terminal, f"{typed}\x01printf '%s|' >line \nexit\n".encode())
    shell.wait(timeout=60)
    os.close(terminal)
    assert Path("line").read_text() == "gctrail|export|my trace.gct|--to=jsonl|-o|my trace.gct|"
