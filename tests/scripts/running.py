"""Run the installed `chunker` command."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

CHUNKER = Path(sys.executable).with_name("chunker")


def chunker(*arguments, under=(), typed="", **environment):
    command = [*under, CHUNKER, *map(str, arguments)]
    return subprocess.run(
        command, input=typed, capture_output=True, text=True, env=os.environ | environment
    )


def assert_refused(process, cause):
    assert (process.returncode, process.stdout) == (1, "")
    assert process.stderr.count("\n") == 1
    assert cause in process.stderr


@contextmanager
def serving(*options, under=(), port=None, program=(CHUNKER,), **environment):
    port = port or free_port()
    command = [*under, *program, "serve", "--port", str(port), *options]
    process = psutil.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | environment,
        process_group=0,
    )
    try:
        said = ""
        while "Serving on" not in said:
            said += (line := process.stdout.readline())
            assert line, said
        retrying = httpx.HTTPTransport(retries=6)
        yield (
            process,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=retrying, timeout=300),
        )
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]
