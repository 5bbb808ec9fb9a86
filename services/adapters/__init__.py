"""One module or package for each harness or history format."""
