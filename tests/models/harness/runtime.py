"""Runs a .mnn file on the real runtime, in a child process, so that a crash fails one test and not the run."""

import functools
import multiprocessing
import os
import subprocess
import sys
from types import SimpleNamespace

from . import runtime_process


def isolated(work):
    """Runs any function in a fork of this process."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=runtime_process.answer, args=(sender, work))
    child.start()
    sender.close()
    try:
        assert receiver.poll(runtime_process.TIME_LIMIT_SECONDS), "the runtime hangs"
        result, error = receiver.recv()
    except EOFError:
        child.join()
        raise AssertionError(f"the runtime died with status {child.exitcode}") from None
    finally:
        child.kill()
        child.join()
    assert error is None, error
    return result


class Runtime:
    """The runtime of one Python. Its process starts at the first call, and ends when this one does."""

    def __init__(self, python):
        self._python = python

    @functools.cached_property
    def _channel(self):
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            command = [*self._python, "-P", runtime_process.__file__, str(theirs.fileno())]
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
        return ours

    def _call(self, name, *arguments, **settings):
        self._channel.send((os.getcwd(), name, arguments, settings))
        result, error = self._channel.recv()
        assert error is None, error
        return result

    def run_module(self, converted, feed_sets, **settings):
        """One dict of outputs for each dict of feeds. The file's own lists of inputs and outputs decide their order."""
        return self._call("module_outputs", *_interface(converted), list(feed_sets), **settings)

    def run_session(self, converted, feed_sets, **settings):
        """As `run_module`, through Interpreter and Session."""
        return self._call("session_outputs", *_interface(converted), list(feed_sets), **settings)

    def load(self, path, with_session):
        """Loads a file as an app would, without running it."""
        self._call("load", str(path), with_session)


def _interface(converted):
    inputs = {
        name: SimpleNamespace(dtype=table.dtype, dformat=table.dformat) for name, table in converted.inputs.items()
    }
    return str(converted.path), inputs, converted.net.outputName


_HERE = Runtime([sys.executable])
run_module, run_session, load = _HERE.run_module, _HERE.run_session, _HERE.load
