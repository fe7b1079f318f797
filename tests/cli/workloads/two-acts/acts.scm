;; See net/util.c.
(define kept #f)

(define (early count)
  (do ((i 0 (+ i 1))) ((= i count)) (set! kept (make-vector 512 i))))

(define (late count)
  (do ((i 0 (+ i 1))) ((= i count)) (set! kept (make-string 4096 #\a))))

(early 2000)
(call-with-input-file "gate" read-char)
(late 2000)
