"""Stand-ins for the commands that tests start by the hundred, most of whose time goes into imports.

A server imports what most commands need, and forks for each. The fork takes over the caller's
streams, folder and environment, and runs the installed script. A command with a `PYTHON...`
variable of its own gets a new interpreter, as a test of what is imported must.
"""

import atexit
import gc
import marshal
import os
import runpy
import select
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

_COMMANDS = ("convir", "convir-opt", "filecheck", "xdsl-opt")
_LIBRARIES = (
    *("numpy.random", "google.protobuf.descriptor_pool", "filecheck.main", "zipfile"),
    *("convir.cli.opt", "convir.cli.run", "convir.tools.run.cached", "convir.tools.run.compile"),
    *("convir.native.engine", "convir.interpreter.engine", "convir.tools.compare.from_dumps"),
)
_STAND_IN = """#!/bin/sh
''''exec "{python}" -I -S "$0" "$@" #'''
import _socket, marshal, os, sys
with open(_socket.dup((line := _socket.socket(_socket.AF_UNIX)).fileno()), "r+b", 0) as stream:
    line.connect({address!r})
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    line.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
    line.sendall(marshal.dumps(([{script!r}, *sys.argv[1:]], os.getcwd(), dict(os.environ))))
    os._exit(stream.read(1)[0])
"""


def search_path(environment):
    """A `PATH` that starts with the stand-ins. They work until this process ends."""
    scripts, folder = Path(sys.executable).parent, Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := str(folder / "socket"))
        listener.listen()
        command = [sys.executable, "-P", __file__, str(number := listener.fileno())]
        # Python's streams keep the kind of file that they began with, and a pipe's suits any.
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        server = subprocess.Popen(command, pass_fds=[number], env=environment, **pipes)
    atexit.register(server.communicate)
    for name in _COMMANDS:
        text = _STAND_IN.format(python=sys.executable, address=address, script=str(scripts / name))
        (folder / name).write_text(text)
        (folder / name).chmod(0o700)
    return os.pathsep.join([str(folder), str(scripts), os.environ["PATH"]])


def _serve(listener):
    """Returns only in the fork that is to run a command."""
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as line:
            if os.fork():
                os.waitpid(-1, os.WNOHANG)
                continue
            listener.close()
            for number, stream in enumerate(socket.recv_fds(line, 1, 3)[1]):
                os.dup2(stream, number)
                os.close(stream)
            with line.makefile("rb") as request:
                command = marshal.load(request)
            if not (child := os.fork()):
                return command
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            line.send(bytes([status if status >= 0 else 128 - status]))
            os._exit(0)
    os._exit(0)


def _settings(environment):
    return {name: value for name, value in environment.items() if name.startswith("PYTHON")}


if __name__ == "__main__":
    gc.disable()
    for library in _LIBRARIES:
        with suppress(ImportError):
            import_module(library)
    gc.freeze()
    gc.enable()
    sys.argv, folder, environment = _serve(socket.socket(fileno=int(sys.argv[1])))
    os.chdir(folder)
    if _settings(environment) != _settings(os.environ):
        os.execve(sys.argv[0], sys.argv, environment)
    os.environ.clear()
    os.environ.update(environment)
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        if not isinstance(ending.code, int | None):
            raise
        sys.stdout.flush()
        os._exit(ending.code or 0)  # Tearing Python down would copy every page of the server's.
