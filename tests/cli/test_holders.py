"""Tests the holders that `why` finds in real Mono and libgc programs."""

import pytest

import boehm
import mono
from harness import gctrail, query

COUNT = 600  # of each type in independent_holders.cs
PAYLOAD_BYTES = 1000


def why(what):
    return query("why", "trace.gct", what, "--shot", 0)


def text_of_why(what):
    done = gctrail("why", "trace.gct", what, "--shot", 0)
    return done.stdout.decode(), done.stderr.decode()


def names_all(routes, *names):
    return all(any(name in route for route in routes) for name in names)


class TestMono:
    pytestmark = mono.needs_mono

    @pytest.fixture(autouse=True)
    def recorded(self, exe, mono_environment):
        mono.record("--heap=major", exe("independent_holders"))

    def test_objects_that_two_routes_share(self):
        for name, *routes in [
            ("ByStatics", "static Program.ById ->", "static Program.ByName ->"),
            ("ByFields", "Server.ById ->", "Server.ByName ->"),
            ("ByEvent", "Server.Listeners ->", "Server.Changed ->"),
            ("Queued", "Connection.Sent ->", "Connection.Unacknowledged ->"),
            ("WithLocal", "static Program.Kept ->", "stack"),
        ]:
            answer = why(name)
            holders = answer["summary"]["holders"]
            assert [holder["count"] for holder in holders] == [COUNT, COUNT], name
            assert names_all([holder["route"] for holder in holders], *routes)
            assert max(holder["freed_bytes"] for holder in holders) < COUNT * PAYLOAD_BYTES / 4
            assert answer["summary"]["all_freed_bytes"] > COUNT * PAYLOAD_BYTES
            row = answer["rows"][0]
            assert row["route"].split(" -> ")[-2] == row["holders"][0].split(" -> ")[-2]
            assert len(row["holders"]) == 2 and names_all(row["holders"], *routes)
            assert names_all(why(row["example"])["rows"][0]["holders"], *routes)
        text, notices = text_of_why("ByFields")
        assert "Independent holders" in text and "cutting only one frees little" in notices

    def test_objects_that_are_split_between_routes(self):
        answer = why("Split")
        holders = answer["summary"]["holders"]
        assert [holder["count"] for holder in holders] == [COUNT // 2] * 2
        assert sum(holder["freed_bytes"] for holder in holders) == holders[0]["all_freed_bytes"]
        for row in answer["rows"]:
            assert not names_all(row["holders"], "Server.Even", "Server.Odd")
        assert text_of_why("Split")[1] == ""

    def test_one_container_is_one_holder(self):
        for name, field in [("InCache", "Server.Cache"), ("InOneList", "Server.Log")]:
            (holder,) = why(name)["summary"]["holders"]
            assert holder["root"] == "static Program.Server" and field in holder["route"]
            assert holder["count"] == COUNT and holder["freed_bytes"] > COUNT * PAYLOAD_BYTES
            assert "Independent holders" not in text_of_why(name)[0]
        # The shortest path starts at the stack, so the text has to name the holder as well.
        (route,) = why("InOneList")["rows"][0]["holders"]
        assert route.startswith("static Program.Server -> Server.Log -> ")
        assert "Server.Log" in text_of_why("InOneList")[0]

    def test_a_row_has_its_holders_when_the_type_has_too_many(self):
        answer = why("System.Byte[]")
        assert answer["summary"]["has_more_holders"] and answer["summary"]["holder_count"] == 8
        for owner, *routes in [
            ("ByStatics", "Program.ById", "Program.ByName"),
            ("ByEvent", "Server.Listeners", "Server.Changed"),
            ("WithLocal", "Program.Kept", "stack"),
        ]:
            row = next(row for row in answer["rows"] if owner in row["path"] and row["count"] > 9)
            assert names_all(row["holders"], *routes)
        assert "more than 8 independent holders" in text_of_why("System.Byte[]")[1]


class TestBoehm:
    pytestmark = boehm.needs_boehm

    def test_tables_are_told_apart_without_the_names_of_fields(self):
        boehm.record("--heap=major", boehm.PROGRAMS / "indexes")
        users = query("why", "trace.gct", "new_user")["summary"]
        assert [(h["root"], h["count"]) for h in users["holders"]] == [("static server", 1000)] * 2
        assert max(holder["freed_bytes"] for holder in users["holders"]) < users["bytes"] / 10
        assert users["all_freed_bytes"] > users["bytes"]

        everything, half = query("why", "trace.gct", "new_order")["summary"]["holders"]
        assert (everything["root"], everything["count"]) == ("static all_orders", 1000)
        assert (half["root"], half["count"]) == ("static open_orders", 500)
        assert everything["freed_bytes"] > 10 * half["freed_bytes"]

        (notes,) = query("why", "trace.gct", "new_note")["summary"]["holders"]
        assert (notes["root"], notes["count"]) == ("static notebook", 1001)
