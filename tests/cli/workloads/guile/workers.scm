;; Allocates, forks two workers that allocate too, and waits for them.
(define (before-fork) (map (lambda (i) (make-vector 200 i)) (iota 4000)))
(define (in-worker) (map (lambda (i) (make-string 1600 #\x)) (iota 4000)))

(define kept (before-fork))
(gc)
(for-each (lambda (worker)
            (let ((child (primitive-fork)))
              (when (zero? child)
                (set! kept (in-worker))
                (gc)
                (exit 0))
              (waitpid child)))
          '(1 2))
