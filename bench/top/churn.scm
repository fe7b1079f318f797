;; Allocates as fast as it can until its input ends. One bytevector in a hundred lives for a while.
(use-modules (ice-9 textual-ports) (ice-9 threads) (rnrs bytevectors))

(define kept (make-vector 20000 #f))
(define latest #f)
(define reader (call-with-new-thread (lambda () (get-string-all (current-input-port)))))

(display "ready\n")
(force-output)
(do ((next 0 (modulo (+ next 1) (vector-length kept))))
    ((thread-exited? reader))
  (do ((i 0 (+ i 1))) ((= i 100))
    (set! latest (make-bytevector 1000)))
  (vector-set! kept next (make-bytevector 1000)))
