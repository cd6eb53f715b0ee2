"""The npm command in a process that stays, since starting Node and compiling the module outlast most conversions."""

import json
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

PROGRAM = Path(__file__).with_name("resident.mjs")


def _taken(file):
    file.seek(0)
    content = file.read()
    file.seek(0)
    file.truncate()
    return content


class ResidentCommand:
    """Starts at the first call, and again after a crash or a time-out."""

    def __init__(self, environment):
        self._environment = environment
        self._resources = ExitStack()
        self.process = None

    def _new_file(self):
        """It never fills up as a pipe does, and the process shares its position with us."""
        return self._resources.enter_context(tempfile.TemporaryFile(buffering=0))

    def _start(self):
        self._stdout, self._stderr = self._new_file(), self._new_file()
        self._channel, theirs = map(self._resources.enter_context, socket.socketpair())
        self._replies = self._resources.enter_context(self._channel.makefile("rb"))
        with theirs:
            self.process = subprocess.Popen(
                ["node", "--expose-gc", PROGRAM],
                stdin=theirs,
                stdout=self._stdout,
                stderr=self._stderr,
                env=self._environment,
            )

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None
        self._resources.close()

    def _exit_code(self, arguments, timeout):
        self._channel.settimeout(timeout)
        try:
            self._channel.sendall(json.dumps({"folder": os.getcwd(), "args": arguments}).encode() + b"\n")
            reply = self._replies.readline()
        except ConnectionError:
            reply = b""
        except TimeoutError:
            raise subprocess.TimeoutExpired(arguments, timeout, _taken(self._stdout), _taken(self._stderr)) from None
        return int(reply) if reply else self.process.wait()

    def run(self, arguments, timeout):
        """As `subprocess.run` with captured output."""
        if self.process is None or self.process.poll() is not None:
            self.stop()
            self._start()
        try:
            exit_code = self._exit_code(arguments, timeout)
        except BaseException:
            # Its late reply would be taken for the next call's.
            self.stop()
            raise
        return subprocess.CompletedProcess(arguments, exit_code, _taken(self._stdout), _taken(self._stderr))
