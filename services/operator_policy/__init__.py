"""What an operator's policy means. The gate and the detector both judge a call here, so they agree.

`services/policy` is about the typed rules that scope tags and speech give. A policy's `scope` builds on it.

files       a policy as people write it, and errors that name their line
conditions  CEL: checking and evaluating an expression
history     the earlier calls that a condition reads
compiled    a version, made ready to judge by
judging     which rules a call meets, and what it takes from budgets
budgets     whether a charge fits
consent     the person's yes that a `confirm` rule waits for
"""
