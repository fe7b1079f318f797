;;; Triggers at least three collections in each of four ways.

(define (collections) (assq-ref (gc-stats) 'gc-times))
(define sink (make-vector 1 #f))

(define (make-pairs)
  (do ((i 0 (1+ i))) ((= i 100000))
    (vector-set! sink 0 (cons i i))))

(define (make-vectors)
  (do ((i 0 (1+ i))) ((= i 50))
    (vector-set! sink 0 (make-vector 20000 i))))

(define (tidy)
  (gc)
  (vector-set! sink 0 #f))

;; Guile counts what it takes from malloc, and asks libgc for a collection when that is much.
(define take-memory
  ((@ (system foreign) pointer->procedure)
   '* (dynamic-func "scm_malloc" (dynamic-link)) (list (@ (system foreign) size_t))))

(define (use-malloc)
  (vector-set! sink 0 (take-memory 100000000)))

(for-each (lambda (step)
            (let ((first (collections)))
              (while (< (collections) (+ first 3))
                (step))))
          (list make-pairs make-vectors tidy use-malloc))
