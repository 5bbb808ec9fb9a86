"""The extractor reads one turn, knowing nothing of the board, in a few steps over a `vocabulary` kept as data.

passages      which lines are the speaker's own words, and which are pasted
sentences     each line's sentences, of which `sifting` drops those that could hold nothing
limits        how much of a text is read
lexicon       words to `tokens`, each tagged with the parts that it can play
clauses       the pieces that `splitting` finds, each with the force that its opening gives it
references    what a clause leaves to the words before it, such as the meaning of "it"

Then, of a clause:

targets       what its verbs and objects name: paths, acts, packages, constructs
choices       which technologies it picks or leaves, by its `stands`, with `components` and `floors`
restrictions  what it bans, limits or requires
leave         what it allows

And of the turn:

orders        a prompt's claims, with their `terms`, the human's `answers`, and the care that `written` rules need
replies       a reply's claims, with their `grounds` and its `proposals`
evidence      the facts of its calls and the reports in its reply, as `services/evidence` reads them
worker        all of these and the tool calls, as one reading
"""
