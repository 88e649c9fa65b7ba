examples: null       # stop at this many; null goes on to the end of the corpus or the budget
pilot: false         # stop after 20 documents, and forecast the rest
benchmarks: []       # files, folders or globs; examples that overlap them are left out
forget_benchmarks: false  # drop those that earlier runs named, and take back the examples that they left out
test_share: 0.1      # of the documents that the search did not see
sample: 40           # examples scored again with fresh tries, each beside a CoT draft; 0 for none
sample_share: 0.1    # the most of each cap that is held back for that
