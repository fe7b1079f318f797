;; Allocates strings from within `map`, whose recursion lies between them and the user's line.
(define (flat numbers)
  (length (map number->string numbers)))

(define (inner numbers)
  (length (map number->string numbers)))

(define (outer rows)
  (length (map (lambda (row) (if (pair? row) (inner row) row)) rows)))

(define (rows count numbers)
  (map (lambda (i) (and (odd? i) numbers)) (iota count)))

(do ((size 10 (+ size 10))) ((> size 100))
  (flat (iota (* size 30)))
  (outer (rows size (iota size))))
