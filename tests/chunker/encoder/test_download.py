"""Downloads, from a stand-in for the Hub on loopback."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import transformers

from chunker import ModelError
from chunker.encoder.checkpoint import find_checkpoint

COMMIT = "a" * 40
FIND = "from chunker.encoder.checkpoint import *; print(find_checkpoint('some/model').folder)"


@pytest.fixture
def sharded(tiny_checkpoint, tmp_path):
    folder = shutil.copytree(tiny_checkpoint, tmp_path / "sharded")
    (folder / "model.safetensors").unlink()
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(tiny_checkpoint)
    model.save_pretrained(folder, max_shard_size="70KB")
    return folder


def test_a_folder_that_lacks_a_shard_is_refused_by_its_name(sharded):
    (last := max(sharded.glob("model-*"))).unlink()
    with pytest.raises(ModelError, match=f"has no {last.name}"):
        find_checkpoint(str(sharded))


def test_an_interrupted_download_of_shards_resumes(sharded, tmp_path):
    files = {file.name: file.read_bytes() for file in sharded.iterdir()}
    first, *_, last = sorted(name for name in files if name.startswith("model-"))
    withheld, sent = {last}, []
    tree = [{"type": "file", "path": n, "size": len(c), "oid": COMMIT} for n, c in files.items()]
    about = {"id": "some/model", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.partition("?")[0].rpartition("/")[2]
            content = (
                files.get(name) or json.dumps(tree if "/tree/" in self.path else about).encode()
            )
            self.send_response(403 if name in withheld else 200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if self.command == "GET":
                sent.append(name)
                self.wfile.write(content)

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        online = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0"}
        environment = os.environ | online | {"HF_HUB_CACHE": str(tmp_path / "hub")}

        def find():
            command = [sys.executable, "-c", FIND]
            return subprocess.run(command, env=environment, capture_output=True, text=True)

        assert "cannot download some/model" in find().stderr
        withheld.clear()
        resumed = find()
        hub.shutdown()
    assert (tmp_path / resumed.stdout.strip() / last).read_bytes() == files[last], resumed.stderr
    assert sent.count(first) == 1
