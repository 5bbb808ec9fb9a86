"""The `scorekeeper` command in a process of its own, forked from one that has done the imports.

Importing takes most of a short command's time. The tests of the docs, the install and the workers start it afresh.
"""

import multiprocessing
import os
import subprocess
import sys

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["pytest", "tests.support.preloaded"])


class Forked:
    """As much of Popen as the tests use. `streams` are the paths of its standard input, output and error."""

    def __init__(self, command, streams, cwd, environment):
        self._process = _CONTEXT.Process(target=_run, args=(list(map(str, command)), streams, cwd, environment))
        self._process.start()
        self.args, self.pid = command, self._process.pid
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)


def _run(command, streams, cwd, environment):
    from scorekeeper.services.launch import main

    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv, sys.stdin = command, open(0, closefd=False)  # noqa: SIM115
    main()
