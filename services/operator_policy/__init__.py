"""What an operator's policy means. The gate and the detector both judge a call here, so they agree.

`services/policy` is about the typed rules that scope tags and speech give. A policy's `scope` builds on it.
"""
