"""What the examples share. Each takes a request as its argument, and runs its model's commands in this folder."""

import subprocess

SUPERVISOR = "Split the request into parts, and give each to a worker with a brief. Run them at the same time."
WORKER = "Carry out your brief, and say what you did."


def shell(command: str) -> str:
    """Run a shell command in the project."""
    return subprocess.run(command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def person_approves(question: str) -> bool:
    return input(f"{question}\nLet it run? [y/n] ").strip() == "y"
