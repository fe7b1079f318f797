"""Reads the findings of a report, and runs the commands that they offer as a user would."""

import os
import re
import subprocess
from html import unescape
from typing import NamedTuple

from harness import BUILD, query
from page_model import Report


class Finding(NamedTuple):
    topic: str
    text: str
    next_step: str
    command: str
    pause_entry: int | None

    def follow(self, status=0):
        """Pastes the command into a shell, and returns what it prints."""
        environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
        done = subprocess.run(
            ["sh", "-c", self.command], capture_output=True, env=environment, timeout=120
        )
        assert status is None or done.returncode == status, (self.command, done.stderr)
        return done.stdout.decode()


class Findings(list):
    def saying(self, words):
        """Returns the only finding that contains these words."""
        found = [finding for finding in self if words in finding.text]
        assert len(found) == 1, (words, self.texts())
        return found[0]

    def texts(self):
        return [finding.text for finding in self]


def of_summary(*arguments, **options):
    rows = query("report", *arguments, **options)["summary"]["findings"]
    return Findings(Finding(**row) for row in rows)


def of_page(*arguments, **options):
    return findings_in(Report(*arguments, **options).html)


def findings_in(page):
    def plain(html):
        return unescape(re.sub("<.*?>", "", html))

    findings = Findings()
    for item in re.findall(r'<li class="\w+">(.*)</li>', page):
        parts = re.fullmatch(
            r'(.*?) <div><p>(.*)</p>(?:.*pause=(\d+)".*)?'
            r'<div class="next-step">(.*) <span class="copyable">(.*)</div></div>',
            item,
        )
        topic, text, entry, next_step, command = parts.groups()
        findings.append(
            Finding(*map(plain, (topic, text, next_step, command)), entry and int(entry))
        )
    return findings
