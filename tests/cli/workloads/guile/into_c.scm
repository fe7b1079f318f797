;; Spends its time in native code from which a stack cannot simply be followed to the interpreter.
;; The argument names the procedure to run.
(use-modules (rnrs bytevectors) (system foreign) (system foreign-library))

;; GMP's assembly code has no unwind tables.
(define (multiply)
  (let ((large (expt 7 3000)))
    (do ((i 0 (1+ i)) (product 0 (* large (+ large i)))) ((= i 40000) product)))) ; multiply

;; `equal?` recurses in C, more deeply than a sample has room for.
(define (nest depth)
  (if (= depth 0) (iota 20000) (vector (nest (1- depth)) depth)))
(define (compare)
  (let ((a (nest 300)) (b (nest 300)))
    (do ((i 0 (1+ i))) ((or (= i 2000) (not (equal? a b))) i)))) ; compare

;; `sort!` enters the VM anew for each comparison.
(define (order)
  (let ((numbers (list->vector (iota 1000))))
    (do ((i 0 (1+ i))) ((= i 600)) (sort! numbers (lambda (a b) (< a b)))))) ; order

;; Runs a loop of x86-64 code that belongs to no procedure and no library.
(define (count-down)
  (let* ((mmap (foreign-library-function #f "mmap" #:return-type '*
                                         #:arg-types (list '* size_t int int int long)))
         (page (mmap %null-pointer 4096 7 #x22 -1 0)))
    (bytevector-copy! #vu8(#x48 #xff #xcf #x75 #xfb #xc3) 0 (pointer->bytevector page 6) 0 6)
    ((pointer->procedure void page (list long)) 500000000)
    page))

((module-ref (current-module) (string->symbol (cadr (command-line)))))
(exit 4)
