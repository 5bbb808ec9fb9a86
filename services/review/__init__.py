"""What `scorekeeper review` shows: the rules, the commits that break them, and the rules that history suggests."""
