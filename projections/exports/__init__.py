"""A board's receipts in other people's formats."""
