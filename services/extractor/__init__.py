"""The extractor reads one turn, knowing nothing of the board, in a few steps over vocabulary kept as data.

passages   which lines are the speaker's own words, and which are pasted
sifting    which sentences could hold anything
lexicon    words to tokens, each tagged with the parts that it can play
clauses    tokens to clauses, each with the force that its opening gives it
targets    what a clause's verbs and objects name: paths, acts, packages, constructs
choices    which technologies and version floors a clause picks or leaves
orders     a prompt's clauses to claims, with `restrictions` and `answers`
replies    a reply's clauses to claims, with `facts` for its assertions
"""
