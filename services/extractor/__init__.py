"""The extractor reads one turn, knowing nothing of the board, in a few steps over a `vocabulary` kept as data.

Text to clauses:  `lines` (Markdown, and what is `pasted`), `sentences`, `lexicon`, `splitting`, `clauses`.
                  `prefilter` and `budgets` bound the work.
A clause in full: `lead_ins`, `pronouns` and `paraphrases` put it as a plain order.
What it orders:   `targets` finds the objects for `restrictions`, `permissions`, `requirements`, `messages`, `choices`.
                  `indirect` guesses where there is no order, and `foreign` reads a few words of other languages.
Claims:           `orders` makes them, with their `standings` and `lifetimes`.
The turn:         `prompts` (with `answers`), `replies` (with `proposals`) and `evidence`, joined by `worker`.
"""
