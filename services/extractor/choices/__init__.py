"""Which technologies and which oldest versions a clause picks, leaves or rejects."""
