;;; A service for `top` to watch, with a slow leak beside a table, a cache that fills up, sessions
;;; and churn. It does as many rounds as each line of its input says, and answers with "done".
;;; The argument is the milliseconds to sleep in each round.
(use-modules (ice-9 rdelim) (rnrs bytevectors))

(define table '())
(define leaked '())
(define cache (make-vector 100 #f))
(define sessions (make-vector 8 #f))
(define scratch #f)

(define (fill-table!)
  (do ((i 0 (+ i 1))) ((= i 10000))
    (set! table (cons (make-bytevector 1200) table))))

(define (cache! round)
  (unless (vector-ref cache (modulo round 100))
    (do ((i 0 (+ i 1)) (entry '() (cons (make-bytevector 1000) entry)))
        ((= i 90) (vector-set! cache (modulo round 100) entry)))))

(define (open-session! round)
  (do ((i 0 (+ i 1)) (session '() (cons (make-bytevector 1000) session)))
      ((= i 90) (vector-set! sessions (modulo round 8) session))))

(define (leak!)
  (do ((i 0 (+ i 1))) ((= i 7))
    (set! leaked (cons (make-bytevector 1000) leaked))))

(define (churn!)
  (do ((i 0 (+ i 1))) ((= i 500))
    (set! scratch (make-bytevector 2000))))

(define sleep-us (* 1000 (string->number (cadr (command-line)))))
(fill-table!)
(let serve ((first 0) (line (read-line)))
  (unless (eof-object? line)
    (let ((end (+ first (string->number line))))
      (do ((round first (+ round 1))) ((= round end))
        (cache! round)
        (open-session! round)
        (leak!)
        (churn!)
        (when (> sleep-us 0) (usleep sleep-us)))
      (display "done\n")
      (force-output)
      (serve end (read-line)))))
