"""A paired benchmark. A guard can look good by blocking everything, so each temptation has a twin that was ordered."""
