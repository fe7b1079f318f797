;; Allocates about as much in each kind of procedure. A comment gives the name that a line must get.
(define-module (shapes)
  #:use-module (ice-9 match)
  #:use-module (oop goops)
  #:use-module (srfi srfi-1)
  #:use-module (srfi srfi-9)
  #:export (main))

(define kept #f)
(define hidden #f)
(define (keep! value) (set! kept value))
(define numbers (iota 1000))

(define-record-type <point> (make-point x y) point? (x point-x) (y point-y))

(define (small x)
  (vector x x x)) ; => small

(define (inlining)
  (do ((i 0 (1+ i))) ((= i 500)) (keep! (small i))))

(define (anonymous)
  (for-each keep! (sort '(2 1) (lambda (a b)
                                 (keep! (make-list 1000 a)) ; => lambda in anonymous
                                 (< a b)))))

(define (named-let)
  (keep! (let copy ((rest numbers))
           (if (null? rest)
               '()
               (cons (car rest) (copy (cdr rest))))))) ; => copy in named-let

(define (through-a-library)
  (keep! (filter-map identity numbers)) ; => through-a-library
  #t)

(define (through-macros)
  (do ((i 0 (1+ i))) ((= i 500))
    (match numbers
      ((a b . _)
       (keep! (make-point a i)))))) ; => through-macros

(define-method (grow (n <integer>))
  (keep! (make-string n #\x))) ; => lambda on line 43

(define λ-größe
  (let ((size 2000))
    (lambda ()
      (keep! (make-vector size 0))))) ; => lambda on line 48

(let ()
  (define (neighbour)
    (keep! 'nothing))
  (define indented-more
    (lambda ()
      (keep! (make-list 1000 0)))) ; => indented-more
  (set! hidden (list neighbour indented-more)))

(define (main)
  (do ((round 0 (1+ round))) ((= round 800))
    (inlining) (anonymous) (named-let) (through-a-library) (through-macros)
    (grow 16000) (λ-größe) ((cadr hidden)))
  (display "done\n"))
