"""A program on a pseudo-terminal, and what its screen shows."""

import time
from contextlib import suppress

import pexpect
import pyte

_ROWS, _COLUMNS = 100, 200


class Terminal:
    def __init__(self, command, cwd, environment):
        program, *arguments = map(str, command)
        environment = environment | {"TERM": "xterm-256color"}
        self._child = pexpect.spawn(program, arguments, cwd=cwd, env=environment, dimensions=(_ROWS, _COLUMNS))
        self._screen = pyte.Screen(_COLUMNS, _ROWS)
        self._stream = pyte.ByteStream(self._screen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.close(force=True)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display).strip()

    def shows(self, words, seconds=120, times=1):
        deadline = time.monotonic() + seconds
        while self.text.count(words) < times and time.monotonic() < deadline:
            try:
                self._stream.feed(self._child.read_nonblocking(65536, 0.1))
            except pexpect.TIMEOUT:
                continue
            except pexpect.EOF:
                break
        return self.text.count(words) >= times

    def wait_for(self, words, times=1):
        assert self.shows(words, times=times), self.text

    def type(self, keys):
        self._child.send(keys)

    def press(self, key):
        """For a program that reads one key with echo off. It discards what was typed before."""
        assert self._child.waitnoecho(120), self.text
        self._child.send(key)

    def exit_status(self):
        with suppress(pexpect.EOF):
            while True:
                self._stream.feed(self._child.read_nonblocking(65536, 120))
        return self._child.wait()
