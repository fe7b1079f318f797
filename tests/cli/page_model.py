"""Reads the HTML report without a browser, and makes traces that fill every section of it."""

import json
import re
from html import unescape
from pathlib import Path

from harness import gctrail
from heap_model import Heap, Recording
from script import MS

HOSTILE = "</script><img src=x onerror=alert(1)><!--<script>\"'&amp;{}{{data}}`"

# The page leaves out the values of these columns, which are lists of texts.
TEXT_LISTS = {"path", "stack", "holders", "phases"}


class Report:
    def __init__(self, trace, *options, status=0, **run_options):
        self.done = gctrail(
            "report", trace, "--html", "report.html", *options, status=status, **run_options
        )
        self.html = Path("report.html").read_text()
        data = json.loads(re.search(r'type="application/json">(.*?)</script>', self.html, re.S)[1])
        self.parts, self.texts = data["parts"], data["texts"]
        self.findings = [
            (tone, unescape(re.sub("<.*?>", "", words)))
            for tone, words in re.findall(r'<li class="(\w+)">.*?<p>(.*?)</p>', self.html)
        ]

    def value(self, cell, kind=None):
        if isinstance(cell, dict):
            return cell["text"] if cell["value"] is None else cell["value"]
        return self.texts[cell] if cell is not None and kind in ("text", "address") else cell

    def facts(self, part):
        return {fact["key"]: self.value(fact["cell"]) for fact in self.parts[part]["facts"]}

    def tables(self, part):
        return {table["key"]: table for table in self.parts[part]["tables"]}

    def rows(self, part, key="rows"):
        table = self.tables(part)[key]
        return [
            {
                column["key"]: self.value(cell, column["type"])
                for column, cell in zip(table["columns"], row)
                if column["key"] and not (column["key"] in TEXT_LISTS and column["type"] == "none")
            }
            for row in table["rows"]
        ]

    def column(self, part, key, name):
        return [row[name] for row in self.rows(part, key)]

    def flame(self, key, weight="total"):
        """Returns a flame graph's weights, keyed by the path of names from its root."""
        paths, weights = [], {}
        for row in self.rows("flames", key):
            paths.append(() if row["parent"] is None else (*paths[row["parent"]], row["name"]))
            weights[paths[-1]] = row[weight]
        return weights

    def says(self, words):
        """Returns the tone of the only finding that contains these words."""
        (tone,) = [tone for tone, sentence in self.findings if words in sentence]
        return tone


def full_program(leaked="Ticket", allocator="Shop:Sell ()", root="Hub.All"):
    """Scripts five seconds with a leak, allocation and CPU samples, and a 250 ms pause at 3.5 s."""
    script = Recording("level=sampled").name_thread(leaked)
    for stack, (caller, name) in enumerate([(0, "P:Main ()"), (1, allocator), (1, "P:Log ()")], 1):
        script.emit("method_name", stack, name).emit("stack_frame", stack, caller, stack)
    for second in range(1, 6):
        heap = Heap()
        array = heap.add("Slot[]", 64, *heap.many(10 * second, leaked, 1024))
        heap.hold(heap.add("List", items=array), name=root)
        heap.hold(heap.add("Settings", 4096), name="P.Settings")
        script.snapshot(heap).emit("heap_size", second << 20)
        for step in range(1, 5):
            script.at((1000 * second + 100 * step) * MS)
            script.emit("alloc_sample", 64, script.vtable(leaked), 1024, 3 << 16, 2)
            script.emit("alloc_sample", 64, script.vtable("Line"), 16, 1 << 16, 3)
            script.emit("cpu_sample", [], [2 if step == 1 else 3, 1])
            script.pause((1000 * second + 100 * step + 1) * MS, (4 * second + step) * MS)
        script.emit("exception_throw", 64, 2)
        if second == 3:
            script.pause(3500 * MS, 250 * MS, generation=1)
    return script
