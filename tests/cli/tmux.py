"""Drives programs in a real terminal: a shell in a tmux server that belongs to one test."""

import os
import re
import shlex
import shutil
import subprocess
import termios
import time
from pathlib import Path

import pytest

from harness import GCTRAIL

needs_tmux = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")

PROMPT = "shell>"


class Terminal:
    """The shell is sh, because Bash would repair the modes that a killed program has left."""

    def __init__(self, width=80, height=24):
        self.folder = Path.cwd()
        self.environment = {
            **{name: value for name, value in os.environ.items() if name != "LD_PRELOAD"},
            "LC_ALL": "C.UTF-8",
            "PS1": PROMPT,
            "ENV": "",
        }
        self.tmux(
            *["set", "-g", "status", "off", ";", "set", "-g", "default-terminal", "screen", ";"],
            *["new-session", "-d", "-x", width, "-y", height, "sh", "-i"],
        )
        self.wait_for(PROMPT)
        self.tty, self.shell = self.ask("#{pane_tty} #{pane_pid}").split()
        self.normal_modes = self.modes()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server", check=False)

    def tmux(self, *arguments, check=True):
        # The socket's path is relative, because the kernel allows it only about 100 bytes.
        command = ["tmux", "-u", "-S", "tmux.socket", "-f", os.devnull, *map(str, arguments)]
        options = {"cwd": self.folder, "env": self.environment, "stdin": subprocess.DEVNULL}
        done = subprocess.run(command, capture_output=True, timeout=100, **options)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.decode()

    def ask(self, question):
        return self.tmux("display-message", "-p", question).strip()

    def capture(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def wait_until(self, condition):
        """Returns the first screen that meets the condition."""
        deadline = time.monotonic() + 100
        while not condition(screen := self.capture()):
            assert time.monotonic() < deadline, f"the screen stays at\n{screen}"
            time.sleep(0.005)
        return screen

    def wait_for(self, *texts):
        return self.wait_until(lambda screen: all(text in screen for text in texts))

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def enter(self, line):
        self.tmux("send-keys", "-l", line, ";", "send-keys", "Enter")
        return self

    def top(self, *arguments, before="", after=""):
        """Starts `gctrail top`. Its process id goes to top.pid."""
        command = shlex.join(map(str, [GCTRAIL, "top", *arguments]))
        script = f"echo $$ >top.pid\n{before}\nexec {command} {after}\n"
        (self.folder / "top.sh").write_text(script)
        return self.enter("sh top.sh")

    def top_pid(self):
        return int((self.folder / "top.pid").read_text())

    def exit_status(self):
        """Waits until the shell has the terminal, and asks it how the last command has ended."""
        self.wait_until(lambda _: self.foreground() == self.shell)
        answer = self.folder / "status"
        answer.unlink(missing_ok=True)
        self.enter("echo $? >status")
        self.wait_until(lambda _: answer.exists() and answer.read_text())
        return int(answer.read_text())

    def foreground(self):
        return Path(f"/proc/{self.shell}/stat").read_text().rpartition(")")[2].split()[5]

    def resize(self, width, height):
        """tmux tells the program of a new size only after a delay, so this waits for that."""
        self.tmux("resize-window", "-x", width, "-y", height)
        self.wait_until(lambda _: self.on_tty(os.get_terminal_size) == (width, height))
        return self

    def on_tty(self, function):
        descriptor = os.open(self.tty, os.O_RDONLY | os.O_NOCTTY)
        try:
            return function(descriptor)
        finally:
            os.close(descriptor)

    def modes(self):
        flags = self.ask("#{alternate_on} #{cursor_flag} #{keypad_cursor_flag} #{wrap_flag}")
        return flags, self.on_tty(termios.tcgetattr)

    def wait_until_restored(self):
        return self.wait_until(
            lambda _: self.foreground() == self.shell and self.modes() == self.normal_modes
        )


def table_rows(screen):
    """Returns the rows of the table of sites in the view of `top`."""
    table = re.search(r"^ +Growth.*\n((?:[ >] .*\n)*)", screen, re.M)
    return table[1].splitlines() if table else []


def selected_row(screen):
    return "".join(row for row in table_rows(screen) if row.startswith(">"))
