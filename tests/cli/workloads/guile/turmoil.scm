;; Allocates while it moves, copies, unwinds and interrupts the VM's stack.
(use-modules (ice-9 threads) (system foreign) (system vm vm))

;; Guile's finalizer thread can deadlock with a fork.
((pointer->procedure int (dynamic-func "scm_set_automatic_finalization_enabled" (dynamic-link))
                     (list int))
 0)

(define (count-pairs n)
  (let loop ((i 0) (made '()))
    (if (= i n) (length made) (loop (1+ i) (cons i made)))))

(define (deeply depth)
  (if (= depth 0) '() (cons depth (deeply (1- depth)))))

(define (map-a-long-list numbers)
  (length (map 1+ numbers)))

(define (overflow)
  (call/cc (lambda (escape)
             (call-with-stack-overflow-handler 100000
               (lambda () (deeply -1))
               (lambda () (escape 'overflowed))))))

(define (produce rounds)
  (do ((i 0 (1+ i))) ((= i rounds) #f)
    (abort-to-prompt 'yield (count-pairs 50))))

(define (generate rounds)
  (define next (lambda () (produce rounds)))
  (do ((count 0 (1+ count)))
      ((not (call-with-prompt 'yield next (lambda (rest value) (set! next rest) value))) count)))

(define (re-enter times)
  (let ((count 0) (again #f))
    (call/cc (lambda (k) (set! again k)))
    (set! count (+ count (count-pairs 100)))
    (if (< count (* 100 times)) (again #f) count)))

(define (throw-through-c rounds)
  (do ((i 0 (1+ i))) ((= i rounds) i)
    (catch 'out (lambda () (sort '(1 2) (lambda (a b) (throw 'out (count-pairs 100))))) list)))

(define (in-a-thread)
  (do ((i 0 (1+ i)) (sum 0 (+ sum (count-pairs 1000)))) ((= i 200) sum)))

(define (in-a-child)
  (do ((i 0 (1+ i)) (sum 0 (+ sum (string-length (make-string (+ 8000 i)))))) ((= i 500) sum)))

(define (fork-and-wait)
  (let ((child (primitive-fork)))
    (when (= child 0)
      (primitive-exit (if (positive? (in-a-child)) 7 8)))
    (status:exit-val (cdr (waitpid child)))))

(define (interrupted)
  (define handled 0)
  (define (on-signal number)
    (set! handled (+ handled (count-pairs 20000))))
  (sigaction SIGUSR1 on-signal)
  (do ((i 1 (1+ i))) ((> i 10) handled)
    (kill (getpid) SIGUSR1)
    (while (< handled (* i 20000)) (count-pairs 10))))

(define (show value) (write value) (newline) (force-output))
(show (fork-and-wait))
(show (length (deeply 300000)))
(show (map-a-long-list (iota 300000)))
(show (overflow))
(show (generate 5000))
(show (re-enter 2000))
(show (throw-through-c 2000))
(show (interrupted))
;; This comes last because Guile can deadlock if a thread ends while its signal thread starts.
(show (map join-thread (map (lambda (i) (call-with-new-thread in-a-thread)) (iota 4))))
(exit 3)
