;; Keeps some of its data among garbage, and prints how many of its large vectors, each of which is
;; a sample, a guardian and a weak vector have seen die.
(use-modules (ice-9 threads) (ice-9 weak-vector))

(define vectors 200)
(define guardian (make-guardian))
(define weak (make-weak-vector vectors #f))
(define kept '())

(define (fill!)
  (do ((i 0 (+ i 1))) ((= i vectors))
    (let ((guarded (make-vector 8200 i)) (watched (make-vector 10000 i)))
      (guardian guarded)
      (weak-vector-set! weak i watched)
      (iota 5000)
      (set! kept (cons* guarded watched (iota 1500) (make-string 9000 #\x) kept)))))

(define (drop-vectors! rest)
  (unless (null? rest)
    (set-car! rest #f)
    (set-car! (cdr rest) #f)
    (drop-vectors! (cddddr rest))))

(define (count-guarded)
  (let loop ((count 0)) (if (guardian) (loop (+ count 1)) count)))

(define (count-cleared)
  (length (filter (lambda (i) (not (weak-vector-ref weak i))) (iota vectors))))

;; A stale word on a stack would keep a vector alive. So the vectors are handled on a thread that
;; ends, and each collection follows a deep recursion in C that overwrites this thread's stack.
(define (on-a-thread work) (join-thread (call-with-new-thread work)))

(define (nest depth) (if (zero? depth) '() (list (nest (- depth 1)))))

(define (collect)
  (object->string (nest 300))
  (equal? (nest 3000) (nest 3000))
  (gc))

(on-a-thread fill!)
(collect)
(on-a-thread (lambda () (drop-vectors! (list-tail kept (* 4 50))) #t))
(collect)
(collect)
(collect)
(gc-disable)
(format #t "~a ~a\n" (count-guarded) (count-cleared))
