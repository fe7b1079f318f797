;; Divides its pairs, and then its CPU time, between two procedures in the ratio of its arguments.
(define (first-pairs n)
  (let loop ((i 0) (made '()))
    (if (= i n) (length made) (loop (1+ i) (cons i made))))) ; the first pairs
(define (second-pairs n)
  (let loop ((i 0) (made '()))
    (if (= i n) (length made) (loop (1+ i) (cons n made))))) ; the second pairs

;; These two call no C code, so that the VM's own position is always out of date.
(define (first-sum n)
  (let loop ((i 0) (sum 0))
    (if (eq? i n) sum (loop (+ i 1) (- i sum)))))
(define (second-sum n)
  (let loop ((i 0) (sum 0))
    (if (eq? i n) sum (loop (+ i 1) (- i sum)))))

(define (main work rounds first second)
  (do ((round 0 (1+ round))) ((= round rounds))
    (if (equal? work "pairs")
        (+ (first-pairs first) (second-pairs second))
        (+ (first-sum first) (second-sum second))))
  (display "done\n"))

(apply main (cadr (command-line)) (map string->number (cddr (command-line))))
(exit 4)
