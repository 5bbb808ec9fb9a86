"""The detector: a pure decider from a board and a reading to a verdict.

draft        the board as this turn has changed it so far
authority    who may change what
statements   a claim that states a rule or a decision: ASSERT, SUPPORT, REFINE, SUPERSEDE, COEXIST or BRANCH-CONFLICT
permissions  exceptions, withdrawals, and answers to an agent's question
conduct      what the agent announced and did
facts        what its calls show, and whether they collide with other agents' work
reports      what it reported and stated, against the facts
standing     how sure a rule is, after it is made
asks         the gate's findings, and the answers to its asks
policies     a policy's versions, and recorded calls against its rules
passes       grants of an approval, a yes or a share of a budget, in log order
erasure      erasing a board, and holds against that
commands     retract, resolve, challenge and the rest
"""

from scorekeeper.services.detector.decider import decide, empty_verdict

__all__ = ["decide", "empty_verdict"]
