"""Rising words. `pipeline/trends.py` runs these modules over a corpus, in this order.

1. Choose the period and the time before it: `periods`.
2. Bring a bounded sample of both to one process: `sample`.
3. Put texts that copy one another in one family, which counts once: `copies`.
4. List the strings that several of the period's families have: `tokens` and `candidates`.
5. Count them on both sides, and weigh each rise against chance: `counting` and `chance`.
6. Drop fragments, and group the rest by story: `wholes` and `stories`.
7. Fetch examples, and count the words in all the texts: `evidence`.

`search` does steps 3 to 6.
"""
