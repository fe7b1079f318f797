;; Counts, sorts and indexes the words of generated texts: strings, lists, tables and closures.
(use-modules (srfi srfi-1))

(define (text seed)
  (string-join
   (map (lambda (i) (number->string (modulo (* i i seed) 4999) 36)) (iota 20000))))

(define (frequencies words)
  (let ((table (make-hash-table)))
    (for-each (lambda (word) (hash-set! table word (+ 1 (hash-ref table word 0)))) words)
    (sort (hash-map->list cons table) (lambda (a b) (> (cdr a) (cdr b))))))

(define (insert tree key)
  (cond ((null? tree) (list key '() '()))
        ((string<? key (first tree)) (list (first tree) (insert (second tree) key) (third tree)))
        (else (list (first tree) (second tree) (insert (third tree) key)))))

(define (size tree)
  (if (null? tree) 0 (+ 1 (size (second tree)) (size (third tree)))))

(define (index seed)
  (let ((counts (frequencies (map (lambda (word) (string-append word "!")) (string-split (text seed) #\space)))))
    (size (fold (lambda (count tree) (insert tree (car count))) '() counts))))

(display (apply + (map index (iota 60 1))))
(newline)
