name: amazon_book_part
title: Amazon-Book (part)
threshold: 1
layouts:
  - all: amazon-book-part/signs.csv.gz
note: >-
  It is the union of the Amazon-Book validation and test files of Alex-Zeyu/SBGCL (Zhang et al.), as user,item,sign.
  For the whole data, use dataset=amazon_book.
stand_in: synthetic_amazon_book
