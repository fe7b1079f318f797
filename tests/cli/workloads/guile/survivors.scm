;;; Keeps records and pairs from one line, among many more vectors that die young.

(use-modules (srfi srfi-9))

(define-record-type <entry> (make-entry key value) entry? (key entry-key) (value entry-value))
(define entries '())
(define latest #f)

(define (remember! i)
  (set! entries (cons (make-entry i i) entries)))

(define (scratch i)
  (set! latest (make-vector 30 i)))

(do ((i 0 (1+ i))) ((= i 300000))
  (remember! i)
  (scratch i))
(gc)
