"""The view of `gctrail top`, in tmux. A scripted program stands in for a runtime, so that the
figures are known. test_top_screen_real.py watches real programs."""

import os
import pty
import re
import resource
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from harness import GCTRAIL, not_sanitized, wait_until
from script import MS, Script
from tmux import Terminal, needs_tmux, selected_row, table_rows

pytestmark = needs_tmux

KIB = 1024
SITES = 40
DEPTH = 60


class Program(Script):
    def __init__(self):
        super().__init__("level=sampled")
        self.time_ns = 0

    def define(self, stack, name, caller=0, file="/src/shop.cs"):
        """The stack's frame is at the line that has its number."""
        self.emit("method_name", 0x10000 + stack, name)
        self.emit("source_line", 0x20000 + stack, 0x10000 + stack, file, stack, stack, 0)
        return self.emit("stack_frame", stack, caller, 0x20000 + stack)

    def allocate(self, stack, size, vtable=0x100):
        self.time_ns += MS
        return self.at(self.time_ns).emit("alloc_sample", 0x1000, vtable, 64, size, stack)

    def collect(self, duration_ns, stack):
        self.pause(self.time_ns + MS, duration_ns).emit("pause_cause", 1, stack)
        self.time_ns += MS + duration_ns
        return self


@pytest.fixture
def program():
    """Site N has allocated 41 - N KiB. The first of them has a deep stack and a shallow one."""
    program = Program().emit("type_name", 0x100, "Order").emit("type_name", 0x200, "Basket")
    for depth in range(DEPTH):
        program.define(100 + depth, f"Shop:Level{depth:02} ()", caller=depth and 99 + depth)
    for site in range(1, SITES + 1):
        program.define(site, f"Shop:Site{site:02} ()", caller=99 + DEPTH if site == 1 else 0)
        size = (SITES + 1 - site) * KIB - (KIB if site == 1 else 0)
        program.allocate(site, size, vtable=0x200 if site == 7 else 0x100)
    program.define(98, "Shop:Shortcut ()").emit("stack_frame", 99, 98, 0x20001).allocate(99, KIB)
    program.emit("heap_size", 8 << 20).collect(250_000, stack=2).collect(3 * MS, stack=3)
    with program.running("trace.gct") as process:
        yield program
        process.kill()


@pytest.fixture
def terminal():
    with Terminal() as terminal:
        yield terminal


def watch(terminal, **options):
    terminal.top("trace.gct", "--interval", "20ms", **options)
    terminal.wait_for("RECORDING", "allocated 820 KiB", "Pauses 2", "Site09", "q Quit")
    return terminal


@pytest.fixture
def view(program, terminal):
    return watch(terminal)


def wait_for_rows(view, first, selected):
    return view.wait_until(
        lambda screen: first in "".join(table_rows(screen)[:1]) and selected in selected_row(screen)
    )


def test_the_overview_and_its_keys(program, view):
    screen = wait_for_rows(view, "Site01", "Site01")
    assert f"pid {program.process.pid}" in screen and "Heap 8.00 MiB" in screen
    assert re.search(r"3\.00 ms +collection +allocation +Shop:Site03 .*cs:3\n.*250 µs", screen)
    assert selected_row(screen).split() == "> - - 40.0 KiB Order Shop:Site01 () shop.cs:1".split()
    lines = len(table_rows(screen))

    wait_for_rows(view.press("Down", "j", "j", "Up", "Down", "k"), "Site01", "Site03")
    wait_for_rows(view.press("PageDown"), f"Site{lines + 1:02}", f"Site{lines + 3:02}")
    wait_for_rows(view.press("PageUp"), "Site01", "Site03")
    wait_for_rows(view.press("End"), f"Site{SITES + 1 - lines}", "Site40")
    # Ctrl-Up and F5 mean nothing, and the letters in their sequences must not count as keys.
    screen = wait_for_rows(view.press("Home", "C-Up", "F5", "Down"), "Site01", "Site02")
    assert "Growth▼" in screen

    view.press("p").wait_for("Triggered in", "250 µs", "Esc Back")
    view.press("?").wait_for("Help", "Take a heap snapshot")
    view.press("End").wait_for("cannot show this figure")
    view.press("Escape").wait_for("Growth▼", "\n! ")
    view.press("i").wait_for("Notice", "trace.gct")
    view.press("i", "s").wait_for("Growth▼", "No snapshot", "Record with --heap=request.")
    view.press("q").wait_until_restored()
    assert view.exit_status() == 0 and "Quit" not in view.capture()


def test_the_selection_stays_on_its_row_in_every_order(program, view):
    wait_for_rows(view.press("Down"), "Site01", "Site02")
    program.allocate(30, 100 * KIB).send()
    wait_for_rows(view, "Site30", "Site02")
    for key, label, first in [
        ("t", "Type▲", "Site07"),
        ("n", "Site▲", "Site01"),
        ("A", "Allocated▼", "Site30"),
        ("Right", "Rate▼", "Site30"),
        ("h", "Held▼", "Site30"),
        ("Left", "Growth▼", "Site30"),
        ("r", "Rate▼", "Site30"),
        ("g", "Growth▼", "Site30"),
    ]:
        view.press(key).wait_for(label)
        wait_for_rows(view, first, "Site02")
    view.press("End", "n").wait_for("Site▲", "the selection is row 40")
    wait_for_rows(view, "Site01", "Site40")


def test_the_stacks_of_a_row(view):
    screen = view.press("Enter").wait_for("Stack 1 of 2 allocated 39.0 KiB", "Other stacks")
    assert re.search(r"1  Shop:Site01 \(\) +/src/shop\.cs:1\n +2  Shop:Level59 .*\.cs:159", screen)
    view.press("Down", "Down").wait_for(" 3-")
    view.press("End").wait_for("61  Shop:Level00 ()", "-61 of 61")
    view.press("Right").wait_for("Stack 2 of 2 allocated 1.00 KiB", "2  Shop:Shortcut ()")
    view.press("Tab").wait_for("Stack 1 of 2")
    wait_for_rows(view.press("Enter"), "Site01", "Site01")


def test_frozen_figures_can_be_sorted_and_opened_while_following_goes_on(program, view):
    view.press("f").wait_for("FROZEN", "Unfreeze")
    program.allocate(30, 100 * KIB).send()
    program.process.stdin.close()
    view.wait_for("ENDED", "Press f for the final figures", "allocated 820 KiB")
    view.press("a").wait_for("Allocated▼")
    wait_for_rows(view, "Site01", "Site01")
    view.press("Down", "Enter").wait_for("Row 2 of 40", "Site02")
    view.press("Space").wait_for("Row 3 of 40", "Site02", "These are the final figures")
    view.press("Escape").wait_for("allocated 920 KiB")
    view.press("s").wait_for("No snapshot: the recording is over.")


def test_a_killed_program_leaves_its_last_figures(program, view):
    program.allocate(30, 100 * KIB).say("kill").send()
    view.wait_for("KILLED", "The program was killed", "allocated 920 KiB")
    wait_for_rows(view.press("Home"), "Site30", "Site30")


def test_damage_is_noted_on_the_screen_and_listed_afterwards(program, terminal):
    program.process.communicate()
    os.truncate("trace.gct", os.path.getsize("trace.gct") - 10)
    terminal.top("trace.gct").wait_for("BROKEN OFF", "! the trace is damaged", "q Quit")
    terminal.press("q").wait_for("gctrail: trace.gct: damaged at offset")
    assert terminal.exit_status() == 3


def test_resizing(view):
    before = wait_for_rows(view.press("Down"), "Site01", "Site02").partition("─ Pauses")[2]
    view.resize(1, 1).wait_until(lambda screen: screen.strip() in ("", "R"))
    view.resize(200, 60).wait_for("Last pause 3.00 ms", "Rate", "Site20", "Stack 1 of 1", "Quit")
    view.resize(80, 24).wait_until(lambda screen: screen.endswith(f"─ Pauses{before}"))


def test_names_stay_text(program, view):
    names = ["A\x1b]2;title\x07\x1b[2J", "B\r\n\u202e\u009b", "C漢字e\u0301%s%n", b"D\xff\xfe"]
    for number, name in enumerate([*names, "E." + "Long" * 200 + ":End (int)"]):
        program.define(200 + number, name, file="/\x1b[31m")
        program.allocate(200 + number, (9 - number) << 20)
    program.send()
    view.wait_for("allocated 35.8 MiB", ":End")
    rows = table_rows(wait_for_rows(view, "A\\u001b]2;title", "A\\u001b"))
    assert "B\\u000d\\u000a\\u202e" in rows[1] and "C漢字e\u0301%s%n  \\u001b[31m:202" in rows[2]
    assert "D\ufffd\ufffd" in rows[3] and re.search(r" Long.*…:End$", rows[4])
    view.press("Enter").wait_for("A\\u001b]2;title\\u0007\\u001b[2J", "/\\u001b[31m:200")
    assert view.ask("#{pane_title}") != "title"


def test_the_c_locale_gets_ascii_and_no_color_gets_no_colour(program, terminal):
    colour = re.compile(r"\x1b\[(\d+;)*[349][0-8]m")
    assert colour.search(watch(terminal).capture("-e"))
    terminal.press("q").wait_until_restored()
    watch(terminal, before="export LC_ALL=C NO_COLOR=1")
    program.define(200, "Café").allocate(200, 1 << 20).send()
    screen = terminal.wait_for("Caf\\u00e9", "250 us", "Growthv", "###")
    assert screen.isascii() and not colour.search(terminal.capture("-e"))


@pytest.mark.parametrize(
    "options",
    [{"before": "export TERM=dumb"}, {"before": "export TERM=unheard-of"}, {"after": "</dev/null"}],
    ids=["dumb", "unknown", "no keys"],
)
def test_without_a_usable_terminal_the_output_is_plain(program, terminal, options):
    program.process.communicate()
    terminal.resize(120, 80).top("trace.gct", **options).wait_for("Shop:Site01")
    assert terminal.exit_status() == 0 and "Shop:Site01" in terminal.capture()


def test_signals_restore_the_terminal_and_release_what_was_held_back(program, terminal):
    watch(terminal).press("C-c").wait_until_restored()
    assert terminal.exit_status() == 128 + signal.SIGINT
    pid = watch(terminal).top_pid()
    Path(f"/proc/{pid}/fd/2").write_text("a warning\n")
    assert "a warning" not in wait_for_rows(terminal.press("Down"), "Site01", "Site02")
    os.kill(pid, signal.SIGTERM)
    terminal.wait_until_restored()
    assert terminal.exit_status() == 128 + signal.SIGTERM and "a warning" in terminal.capture()


def test_a_stale_size_in_the_environment_is_ignored(program, terminal):
    program.process.communicate()
    terminal.top("trace.gct", before="export LINES=5 COLUMNS=20")
    before = terminal.wait_for("final figures", "q Quit")
    terminal.press("C-z").wait_until_restored()
    terminal.enter("fg").wait_until(lambda screen: screen == before)
    assert terminal.ask("#{scroll_region_lower}") == "23"


def test_stopping_and_continuing_at_another_size(program, view):
    view.press("C-z").wait_until_restored()
    program.allocate(30, 100 * KIB).send()
    view.resize(120, 30).enter("fg").wait_for("allocated 920 KiB", "Rate", "q Quit")
    wait_for_rows(view.press("End"), "Site", "Site40")
    os.kill(view.top_pid(), signal.SIGTERM)
    view.wait_until_restored()


def test_it_can_be_ended_while_the_terminal_takes_no_output(view):
    view.on_tty(lambda tty: termios.tcflow(tty, termios.TCOOFF))
    os.kill(view.top_pid(), signal.SIGTERM)
    wait_until(lambda: not Path(f"/proc/{view.top_pid()}/exe").exists())
    assert view.modes()[1] == view.normal_modes[1]


@not_sanitized
def test_running_out_of_memory(view):
    resource.prlimit(view.top_pid(), resource.RLIMIT_AS, (1 << 20, 1 << 20))
    view.resize(1000, 400).wait_until_restored()
    view.wait_for("gctrail: out of memory")
    assert view.exit_status() == 2


@pytest.mark.parametrize("lost", ["stdin", "stdout"])
def test_it_ends_when_a_terminal_hangs_up_without_a_signal(program, lost):
    pairs = {"stdin": pty.openpty(), "stdout": pty.openpty()}
    ends = {name: slave for name, (_, slave) in pairs.items()}
    environment = {**os.environ, "TERM": "xterm"}
    top = subprocess.Popen([GCTRAIL, "top", "trace.gct"], env=environment, **ends)
    try:
        shown = bytearray()
        wait_until(lambda: shown.extend(os.read(pairs["stdout"][0], 4096)) or b"Quit" in shown)
        os.close(pairs.pop(lost)[0])
        assert top.wait(100) == 0
    finally:
        top.kill()
        for descriptor in [*ends.values(), *(master for master, _ in pairs.values())]:
            os.close(descriptor)
