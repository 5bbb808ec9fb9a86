"""The command line. Each module holds related commands, and is loaded only when one of them runs."""
