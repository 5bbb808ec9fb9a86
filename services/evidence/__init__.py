"""What agents report, checked against what they did.

facts       a tool call and its result, as facts. The extractor runs it.
reports     a reply, as reports and statements. The extractor runs it.
record      the board's facts as one actor may rely on them
judging     a report against that record. The detector runs it.
collisions  a call against other agents' uncommitted work and earlier side effects. The gate and the detector run it.
"""
