import socket
import threading
import time
from contextlib import ExitStack

import httpx
import pytest
import uvicorn

from chunker.service.app import create_app


@pytest.fixture
def serve(reader):
    """Starts a real server, and gives a client of it."""

    def serve(reader=reader, **options):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        server = uvicorn.Server(uvicorn.Config(create_app(reader, **options), log_config=None))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        return stack.enter_context(httpx.Client(base_url=address, timeout=120, trust_env=False))

    with ExitStack() as stack:
        yield serve
