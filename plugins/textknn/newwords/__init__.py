"""New-word discovery. `pipeline/discovery.py` runs these modules over a corpus, in this order.

1. Propose candidates. The learned ranking describes them with `sample`, `marking`, `usage` and
   `features`, and judges them with `evidence`, `cutoff`, `network` and `ranking`. It also proposes
   `removals`. Plain thresholds use `growth`.
2. Count a shortlist over the whole corpus: `occurrences` and `statistics`.
3. Drop what is no word: `rules` and `verdicts`.
4. Fetch examples of the rest: `contexts`.

Every pass reads the texts through `masking`.
"""
