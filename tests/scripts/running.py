"""Run the installed `chunker` command."""

import os
import subprocess
import sys
from pathlib import Path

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
