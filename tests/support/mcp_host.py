"""The official MCP client, connected to `mcp_server.py` through the proxy."""

import socket
import sys
from contextlib import suppress

import mcp

from tests.support.processes import BIN, ROOT, eventually, free_port


def _is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


class Host:
    """Its user gives `answers` in turn, and what they were asked is kept in `questions`."""

    def __init__(self, project, transport, revision):
        self._project, self._transport, self.revision = project, transport, revision
        self._log, self.questions, self.answers = project.write("server.log", ""), [], []
        self._server = [sys.executable, "-P", str(ROOT / "tests/support/mcp_server.py"), str(self._log)]

    def reached_server(self):
        return self._log.read_text().splitlines()

    def connect(self, *options, can_elicit=True, is_direct=False):
        async def elicit(_, question):
            self.questions.append(question.message)
            return self.answers.pop(0)

        server = (self._on_stdio if self._transport == "stdio" else self._on_http)(options, is_direct)
        return mcp.Client(server, mode=self.revision, elicitation_callback=elicit if can_elicit else None)

    def _on_stdio(self, options, is_direct):
        program, *words = ([] if is_direct else [str(BIN / "scorekeeper"), "proxy", *options, "--"]) + self._server
        return mcp.StdioServerParameters(
            command=program, args=words, env=self._project.environment, cwd=self._project.folder
        )

    def _on_http(self, options, is_direct):
        ports = [free_port()]
        self._project.start(*self._server[1:], ports[0], program=sys.executable)
        if not is_direct:
            ports.append(free_port())
            self._project.start("proxy", *options, "--upstream", f"http://127.0.0.1:{ports[0]}/mcp", "--port", ports[1])
        eventually(lambda: all(map(_is_listening, ports)))
        return f"http://127.0.0.1:{ports[-1]}/mcp"
