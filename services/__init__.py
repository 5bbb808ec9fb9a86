"""The workers, the gate, the runtimes that host them, and the doors that lead in."""
