"""Scheme types and variables in the snapshots and followed samples of real Guile programs."""

import re
import subprocess
from pathlib import Path

import pytest

from boehm import assert_unchanged, boehm_environment, needs, needs_boehm, record  # noqa: F401
from guile import guile_cache, guile_environment  # noqa: F401
from harness import gctrail, query
from recorded import events

pytestmark = [*needs_boehm, needs("guile"), pytest.mark.usefixtures("guile_environment")]

LIBRARY = 2  # as an enum gct_role

ORDERS = """\
(use-modules (srfi srfi-9) (oop goops))
(define-record-type <order> (make-order id lines) order? (id order-id) (lines order-lines))
(define-record-type <draft> (make-draft id a b c) draft? (id draft-id) (a a) (b b) (c c))
(define-class <client> ()
  (count #:allocation #:class)
  (name #:init-keyword #:name))
(define *orders* '())
(define *clients* (make-hash-table))
(define *scratch* #f)
(define (add-order! i)
  (set! *orders* (cons (make-order i (make-vector 30 i)) *orders*)))
(define (add-client! i)
  (hash-set! *clients* i (make <client> #:name (make-string 100 #\\x))))
(define (waste! n)
  (do ((i 0 (1+ i))) ((= i n)) (set! *scratch* (make-draft i i i i))))
(do ((i 0 (1+ i))) ((= i 20000))
  (add-order! i) (add-client! i) (waste! 100))
(set! *scratch* #f)
(display "done")
"""
SMALL_ORDERS = ORDERS.replace("(waste! 100)", "").replace("20000", "8000")

# Each entry is an expression of i, and the objects that one evaluation of it leaves.
VALUES = [
    ("(make-list 7 i)", {"pair": 7}),
    ("(make-vector (1+ i) i)", {"vector": 1}),
    ("(make-string i #\\x)", {"string": 1, "string buffer": 1}),
    ("(make-bytevector (1+ i) 2)", {"bytevector": 1}),
    ("(expt 7 (+ 40 i))", {"bignum": 1}),
    ("(exact->inexact i)", {"flonum": 1}),
    ("(make-rectangular 1.5 i)", {"complex": 1}),
    ("(/ 1 (+ i 2))", {"fraction": 1}),
    ("(make-hash-table)", {"hash-table": 1, "hash-table data": 1, "vector": 1}),
    ("(make-bitvector 100 #t)", {"bitvector": 1, "bitvector data": 1}),
    ("(make-array 0 2 2)", {"array": 1, "vector": 1}),
    ("(make-fluid)", {"fluid": 1}),
    ("(make-atomic-box i)", {"atomic-box": 1}),
    ("(make-weak-vector 3 #f)", {"weak-vector": 1}),
    ("(make-pointer (1+ i))", {"pointer": 1}),
    # Both the set and its two ranges are C structures of two words that look like pairs.
    ("(char-set #\\b #\\f)", {"character-set": 1, "character-set data": 2}),
]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def compiled(text, module="(current-module)"):
    """Returns the command that runs this program, which has been compiled beforehand."""
    write("main.scm", text)
    script = f'(compile-file "main.scm" #:output-file "main.go" #:env {module})'
    command = ["guile", "-L", ".", "-c", "(use-modules (system base compile))" + script]
    subprocess.run(command, check=True, timeout=120)
    return ["guile", "-L", ".", "-c", '(load-compiled "main.go")']


def compiled_alone(text):
    """As `guild compile` does, this lets the compiler copy variables into closures."""
    return compiled(text, "(make-fresh-user-module)")


def interpreted(text):
    write("main.scm", text)
    return ["guile", "--no-auto-compile", "main.scm"]


def counts(*options):
    return {row["type"]: row["count"] for row in query("heap", "trace.gct", *options)["rows"]}


def why(name, **options):
    return query("why", "trace.gct", name, **options)


def routes(name):
    return [re.sub(r" x\d+$", "", row["route"]) for row in why(name)["rows"]]


@pytest.mark.parametrize("start", [compiled_alone, interpreted])
def test_records_and_classes_are_counted_and_traced_to_their_variables(start):
    assert_unchanged("--heap=exit", start(SMALL_ORDERS))
    found = counts()
    assert (found["<order>"], found["<client>"]) == (8000, 8000)
    orders, clients = why("order"), why("<client>")
    assert orders["summary"]["holder_count"] == clients["summary"]["holder_count"] == 1
    assert routes("order") == ["variable *orders* -> pair -> ... -> pair -> <order>"]
    assert {row["root"] for row in clients["rows"]} == {"variable *clients*"}
    assert routes("vector")[0].endswith("<order>.lines -> vector")
    assert routes("string")[0].endswith("<client>.name -> string")
    assert [(row["type"], row["depth"]) for row in why("*orders*")["rows"]] == [("pair", 1)]
    assert why("draft", status=1)["rows"] == why("<draft>", status=1)["rows"] == []


def test_every_sort_of_value_is_counted_exactly():
    makers = " ".join(f"(lambda (i) {expression})" for expression, _ in VALUES)
    command = compiled(
        f"""(use-modules (rnrs bytevectors) (ice-9 atomic) (ice-9 weak-vector) (system foreign))
        (define makers (list {makers}))
        (define *kept* (make-vector {len(VALUES) * 500} #f))
        (do ((n 0 (1+ n))) ((= n (vector-length *kept*)))
          (vector-set! *kept* n ((list-ref makers (quotient n 500)) (1+ (modulo n 500)))))"""
    )
    record("--heap=exit", *command)
    expected = {"vector": 1}
    for _, objects in VALUES:
        for name, count in objects.items():
            expected[name] = expected.get(name, 0) + 500 * count
    found = {}
    for row in query("why", "trace.gct", "*", "--top", "all")["rows"]:
        if row["root"] == "variable *kept*":
            found[row["type"]] = found.get(row["type"], 0) + row["count"]
    assert found == expected


def test_a_variable_of_a_declarative_module_is_one_holder():
    write(
        "shop/stock.scm",
        """(define-module (shop stock) #:use-module (srfi srfi-9) #:export (add! watch))
        (define-record-type <item> (make-item id) item? (id item-id))
        (define items (make-hash-table))
        (define other (make-hash-table))
        (define (store! i)
          (when (> i 1e9) (store! (1- i)))
          (hash-set! items i (make-item i))
          (hash-set! other 0 i))
        (define (add! i) (store! (* 2 i)) (store! (1+ (* 2 i))))
        (define (watch i)
          (lambda () (hash-ref items i)))""",
    )
    command = compiled(
        """(use-modules (shop stock))
        (for-each add! (iota 500))
        (define watchers (map (module-ref (resolve-module '(shop stock)) 'watch) (iota 70)))"""
    )
    record("--heap=exit", *command)
    answer = why("item")
    assert (answer["summary"]["count"], answer["summary"]["holder_count"]) == (1000, 1)
    assert {row["root"] for row in answer["rows"]} == {"variable items in (shop stock)"}
    assert why("items")["rows"][0]["type"] == "hash-table"
    (closures,) = why("*stock.scm:11 (closure)")["rows"]
    assert (closures["count"], closures["root"]) == (70, "variable watchers")


def test_two_variables_are_two_holders():
    command = interpreted(
        """(define make-job (record-constructor (make-record-type '<job> '(id))))
        (define by-age (map make-job (iota 300)))
        (define by-id (list->vector by-age))"""
    )
    record("--heap=exit", *command)
    cuts = {holder["cut"] for holder in why("job")["summary"]["holders"]}
    assert cuts == {"variable by-age", "variable by-id"}


def test_a_list_that_is_being_read_is_one_holder():
    command = compiled(
        """(define make-job (record-constructor (make-record-type '<job> '(id))))
        (define *jobs* (map make-job (iota 300)))
        (define (work rest) (gc) (primitive-_exit (- (length rest) 200)))
        (set! work work)
        (work (list-tail *jobs* 100))"""
    )
    record("--heap=major", *command)
    assert [holder["cut"] for holder in why("job")["summary"]["holders"]] == ["variable *jobs*"]


def test_weak_tables_continuations_threads_and_redefined_classes():
    command = compiled(
        """(use-modules (srfi srfi-9) (oop goops) (ice-9 threads))
        (define-record-type <note> (make-note key) note? (key note-key))
        (define-record-type <step> (make-step n) step? (n step-n))
        (define-record-type <level> (make-level n) level? (n level-n))
        (define *notes* (make-weak-key-hash-table))
        (do ((i 0 (1+ i))) ((= i 400))
          (let ((key (list i))) (hashq-set! *notes* key (make-note key))))
        (define (identity* x) x)
        (set! identity* identity*)
        (define (suspend n)
          (call-with-prompt 'p
            (lambda () (let ((s (identity* (make-step n)))) (abort-to-prompt 'p) (identity* s)))
            (lambda (k) k)))
        (define *waiting* (map suspend (iota 300)))
        (define-class <shape> () (old #:init-keyword #:old) #:metaclass <redefinable-class>)
        (define *shapes* (map (lambda (i) (make <shape> #:old (list i))) (iota 200)))
        (define-class <shape> () (new #:init-value 0) #:metaclass <redefinable-class>)
        (set! *shapes* (append (map (lambda (i) (make <shape>)) (iota 50)) *shapes*))
        (define (descend n)
          (if (= n 0)
              (begin (gc) (display "done") (force-output) (primitive-_exit 3))
              (let ((level (identity* (make-level n))))
                (+ (descend (1- n)) (level-n level)))))
        (join-thread (call-with-new-thread (lambda () (descend 50000))))"""
    )
    assert_unchanged("--heap=major", command)
    found = counts()
    assert [found[name] for name in ("<note>", "<step>", "<shape>", "<level>")] == [
        400,
        300,
        250,
        50000,
    ]
    for route in routes("note"):
        assert route.startswith("variable *notes* -> weak-table") and "~>" not in route
    assert routes("step")[0].endswith("continuation stack -> <step>")
    assert routes("level")[0] == "Scheme stack -> <level>"
    summary = query("heap", "trace.gct")["summary"]
    assert summary["complete"] and summary["dangling"] == 0


@pytest.mark.parametrize("options", ["", "--heap"])
def test_leaks_are_named_after_records_and_classes(options):
    record(options, *compiled(ORDERS))
    answer = query("leaks", "trace.gct")
    leaks = {row["type"]: row for row in answer["rows"]}
    assert answer["summary"]["verdict"] == "leaking" and set(leaks) == {"<order>", "<client>"}
    if options:
        assert leaks["<order>"]["root"] == "variable *orders*"
        assert leaks["<client>"]["root"] == "variable *clients*"


def test_a_module_is_the_programs_although_its_name_begins_like_one_of_guiles():
    write(
        "web/app.scm",
        """(define-module (web app) #:use-module (srfi srfi-9) #:use-module (web uri)
          #:export (visit))
        (define-record-type <visit> (make-visit uri) visit? (uri visit-uri))
        (define (visit) (make-visit (build-uri 'http)))""",
    )
    command = compiled(
        """(use-modules (web app) (oop goops) (rnrs hashtables) (system base compile))
        (define *kept* (list (visit) (make-eq-hashtable) (compile '(current-module))))"""
    )
    record("--heap=exit", *command)
    names = {event["vtable"]: event["name"] for event in events("type_name")}
    roles = {names[event["vtable"]]: event["role"] for event in events("type_role")}
    assert roles["<uri>"] == LIBRARY
    programs = [name for name, role in roles.items() if role != LIBRARY]
    assert [name for name in programs if not name.endswith("(closure)")] == ["<visit>"]


def test_a_leak_of_continuations_is_one_leak():
    command = compiled(
        """(define *parked* '())
        (define (park! i)
          (call-with-prompt 'p
            (lambda () (abort-to-prompt 'p) i)
            (lambda (k) (set! *parked* (cons k *parked*)))))
        (do ((i 0 (1+ i))) ((= i 30000)) (park! i) (list-copy (iota 30)))"""
    )
    record("--heap", *command)
    assert [row["root"] for row in query("leaks", "trace.gct")["rows"]] == ["variable *parked*"]


@pytest.mark.parametrize("level", ["sampled", "objects"])
def test_life_takes_a_type_or_a_variable(level):
    # Each 64 KiB of allocation has one sample. The orders fill several such windows with nothing
    # else between them, so some of them are certain to be followed.
    command = compiled(
        """(use-modules (srfi srfi-9))
        (define-record-type <order> (make-order id lines) order? (id order-id) (lines order-lines))
        (define *clients* (make-hash-table))
        (define *orders* (make-vector 16000 #f))
        (define (add-order! i)
          (vector-set! *orders* i (make-order i #f)))
        (do ((i 0 (1+ i))) ((= i 16000)) (add-order! i))
        (gc)
        ;; An ordinary exit sometimes adds a collection after the last snapshot.
        (primitive-_exit 0)"""
    )
    record(f"--heap=major --level {level}", *command)
    life = query("life", "trace.gct", "order")
    summary = life["summary"]
    assert (summary["type"], summary["fate"]) == ("<order>", "alive")
    assert summary["born"] == life["rows"][0]["entry"] and summary["site"].startswith("add-order!")
    assert life["rows"][-1]["what"].startswith(("alive in", "held in"))
    assert query("life", "trace.gct", "*clients*")["summary"]["type"] == "hash-table"
    done = gctrail("life", "trace.gct", "draft", status=1)
    assert b'no object of the type "draft"' in done.stderr


def test_the_export_of_a_snapshot_has_the_stacks_of_scheme_objects():
    record("--heap=exit --level objects --stacks all", *compiled(SMALL_ORDERS))
    folded = gctrail("export", "trace.gct", "--to", "folded", "--profile", "heap-sites")
    (line,) = [line for line in folded.stdout.decode().splitlines() if ";<order> " in line]
    assert "add-order!" in line and line.endswith(f" {8000 * 32}")
