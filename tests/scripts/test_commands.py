"""The installed `chunker` command, in processes of its own."""

import json
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from chunker.cache import cache_root
from tests.data_files import COQA, save_json
from tests.scripts.running import assert_refused, chunker
from tests.toys import fill

MASONS = "Who was the foreman of the masons?"
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
CAN_MOUNT = shutil.which("unshare") and not subprocess.run([*OWN_MOUNTS, "true"]).returncode

pytestmark = pytest.mark.usefixtures("reader")  # So that the default model is already prepared.


def test_ask_shows_the_answer_its_place_and_what_was_read(lighthouse):
    process = chunker("ask", lighthouse, "-q", MASONS, COLUMNS="300")
    assert (process.returncode, process.stderr) == (0, "")
    question, answer, context, verdict = map(str.strip, process.stdout.splitlines()[:4])
    assert (question, answer) == (MASONS, "Ewan Garrioch")
    assert context.startswith('"The foreman of the masons was Ewan Garrioch, who')
    assert verdict.startswith("line 29, probability 9")
    assert verdict.endswith("% of the text")


def test_json_is_one_object_a_question_and_no_answer_is_no_error(lighthouse):
    process = chunker("ask", lighthouse, "-q", MASONS, "-q", "Which enzyme digests milk?", "--json")
    found, absent = map(json.loads, process.stdout.splitlines())
    assert process.returncode == 0
    assert {"question", "answer", "answers", "trail"} <= found.keys()
    fields = "text start end score kind file page line context evidence"
    assert set(fields.split()) <= found["answer"].keys()
    assert (found["answer"]["text"], absent["answer"]) == ("Ewan Garrioch", None)


def test_markup_and_escapes_in_a_file_and_its_name_stay_text(tmp_path, lighthouse):
    file = tmp_path / "[red]\x1b[5m.txt"
    file.write_text("The [bold] cup \x1b[2J was won by Ida \x9b31m :smile: today.")
    process = chunker("ask", lighthouse, file, "-q", "Who won the [/bold] cup?", COLUMNS="300")
    assert all(text in process.stdout for text in ("[bold]", "[/bold]", "[red]", ":smile:"))
    assert not {"\x1b", "\x9b"} & set(process.stdout)


def test_chat_follows_up_forgets_when_told_and_outlives_a_bad_line(tmp_path):
    lives = ["Ida ran the bakery. She left in 1990. ", "Eve ran the school. She left in 1975. "]
    (file := tmp_path / "lives.txt").write_text(fill(300).join(lives))
    follow_up = "When did she leave?"
    lines = ["Who ran the bakery?", "", "?", follow_up, "/new", "Who ran the school?", follow_up]
    process = chunker("chat", file, "--json", typed="\n".join(lines))
    answers = [json.loads(line)["answer"]["text"] for line in process.stdout.splitlines()]
    assert (process.returncode, answers) == (0, ["Ida", "1990", "Eve", "1975"])
    assert process.stderr == "chunker: the question is empty: it needs at least one word\n"


def test_a_terminal_without_unicode_still_gets_the_answer(tmp_path):
    (file := tmp_path / "note.txt").write_bytes("Zoë won the cup.".encode())
    process = chunker("ask", file, "-q", "Who won the cup?", PYTHONIOENCODING="ascii")
    assert (process.returncode, process.stdout.splitlines()[1].strip()) == (0, "Zo\\xeb")


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_ask_on_a_cached_model_uses_neither_the_network_nor_pytorch(lighthouse, tmp_path):
    tracer = ["strace", "-f", "-qq", "-o", tmp_path / "trace", "-e", "trace=%network,openat"]
    # Chunker must turn telemetry off itself, and not inherit that from this process.
    telemetry = {"ORT_DISABLE_TELEMETRY": "0", "HF_HUB_DISABLE_TELEMETRY": "0"}
    process = chunker(
        "ask", lighthouse, "-q", MASONS, under=tracer, HF_HUB_OFFLINE="0", **telemetry
    )
    trace = (tmp_path / "trace").read_text()
    assert "Ewan Garrioch" in process.stdout
    assert "encoder.onnx" in trace
    for forbidden in ("AF_INET", "connect(", "/torch/", "/transformers/"):
        assert forbidden not in trace


@pytest.mark.parametrize("command", [(), ("ask",), ("train",), ("knowledge", "build")])
def test_help_imports_no_model_library(command):
    process = chunker(*command, "--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"huggingface_hub", "onnxruntime", "tokenizers", "torch", "transformers"}


@pytest.mark.parametrize(
    ("content", "question", "cause"),
    [
        (None, "Who?", "No such file"),
        (b"", "Who?", "is empty"),
        (bytes(range(256)), "Who?", "is binary"),
        (b"Ida won.", "", "question is empty"),
        (b"Ida won.", "why " * 600, "limit of 128 tokens"),
    ],
    ids=["missing", "empty", "binary", "no question", "long question"],
)
def test_bad_input_gets_one_line(tmp_path, content, question, cause):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    assert_refused(chunker("ask", tmp_path / "file", "-q", question), cause)


def test_an_unknown_model_gets_one_line(lighthouse):
    class EmptyHub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        online = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0"}
        for name in ("nobody/nothing", "./no/such/folder"):
            process = chunker("ask", lighthouse, "-q", MASONS, "--model", name, **online)
            assert_refused(process, f"unknown model {name}")
        hub.shutdown()


def test_no_network_on_first_use_gets_one_line(lighthouse, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        environment = {"HF_ENDPOINT": endpoint, "HF_HUB_CACHE": str(tmp_path)}
        assert_refused(chunker("ask", lighthouse, "-q", MASONS, **environment), "cannot be reached")


def test_bad_usage_exits_with_two(lighthouse):
    assert chunker("ask", lighthouse).returncode == 2
    assert chunker("ask", lighthouse, "-q", MASONS, "--effort", "heroic").returncode == 2


def test_evaluate_scores_a_model_or_a_predictions_file(four_questions, tmp_path):
    figures = json.loads(chunker("evaluate", four_questions, "--json").stdout)
    assert (figures["total"], figures["exact"]) == (4, 100)

    file = tmp_path / "predictions.json"
    file.write_text(json.dumps({"0": "Ewan Garrioch", "1": "1845", "2": "", "3": "138 feet"}))
    table = chunker("evaluate", four_questions, "--predictions", file).stdout
    assert table.split()[5:9] == ["exact", "50.0", "f1", "62.5"]
    assert "question word" in table
    file.write_text("{}")
    assert_refused(chunker("evaluate", four_questions, "--predictions", file), "no answer for 4")


def test_predict_writes_what_evaluate_scores_and_overwrites_nothing_else(tmp_path):
    data, out = save_json(tmp_path / "coqa.json", COQA), tmp_path / "new" / "answers.json"
    assert chunker("predict", data, "--out", out).returncode == 0
    assert json.loads(out.read_text())[0].keys() == {"id", "turn_id", "answer"}
    direct, stored = (
        json.loads(chunker("evaluate", data, "--json", *more).stdout)["overall"]
        for more in ([], ["--predictions", out])
    )
    assert direct == stored
    assert direct["f1"] > 25
    assert_refused(chunker("predict", data, "--out", data), "also an input")


def test_predictions_replace_only_those_for_the_same_data(four_questions, tmp_path):
    out = save_json(tmp_path / "package.json", {"name": "mine", "version": "1.0.0"})
    assert_refused(chunker("predict", four_questions, "--out", out), "not an earlier output")
    save_json(out, {"0": "old", "3": "old"})
    assert chunker("predict", four_questions, "--out", out, "--limit", 1).returncode == 0
    assert "old" not in out.read_text()


def test_a_report_replaces_no_strangers_file(four_questions, tmp_path):
    (tmp_path / "comparison.csv").write_text("our,own")
    process = chunker("compare", four_questions, "--policy", "skim", "--out", tmp_path)
    assert_refused(process, "comparison.csv already exists")


@pytest.mark.skipif(not CAN_MOUNT, reason="needs mount namespaces")
@pytest.mark.parametrize("options", ["ro", "size=4k"])
def test_evaluate_works_with_a_read_only_or_full_cache(four_questions, options):
    reads = cache_root() / "reads"
    reads.mkdir(exist_ok=True)
    mounted = [*OWN_MOUNTS, "sh", "-c", f'mount -t tmpfs -o {options} x "$0" && "$@"', reads]
    process = chunker("evaluate", four_questions, "--json", under=mounted)
    assert json.loads(process.stdout)["exact"] == 100
    assert process.stderr.count(f"cannot write to {reads}") == 1


def test_ctrl_c_during_the_imports_is_quiet(tmp_path):
    heeding = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    (tmp_path / "sitecustomize.py").write_text(heeding)  # A job in the background ignores it.
    (tmp_path / "typer.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    process = chunker("--help", PYTHONPATH=tmp_path)
    assert (process.returncode, process.stderr) == (130, "")


def test_compare_prints_a_table_and_writes_a_report(four_questions, lighthouse, tmp_path):
    own = f"{lighthouse.with_name('second_opinion.py')}:SecondOpinion"
    choices = ["--policy", "skim", "top-k", own, "--budget", 1, 2, "--effort", "fast"]
    process = chunker("compare", four_questions, *choices, "--out", tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
    policies = json.loads((tmp_path / "comparison.json").read_text())["policies"]
    assert [summary["reads"] for summary in policies][2:] == [1, 2, 2]
    for line, summary in zip(process.stdout.splitlines()[1:], policies, strict=False):
        assert line.startswith(summary["policy"])
        assert summary["seconds"] > 0
    assert (tmp_path / "comparison.html").is_file()
    assert chunker("compare", four_questions, "--policy", "skim", "--out", tmp_path).returncode == 0


def test_train_writes_a_model_that_ask_prepares_and_uses(four_questions, lighthouse, tmp_path):
    data, out = ["--data", four_questions, four_questions], tmp_path / "model"
    process = chunker("train", "policy", *data, "--out", out, "--steps", 200, "--device", "cpu")
    assert process.returncode == 0, process.stderr
    assert [line.split()[0] for line in process.stdout.splitlines()[2:4]] == ["Before", "After"]
    assert f"{out} holds the starting model" in process.stdout
    assert len(json.loads((out / "chunker.json").read_text())["record"]["data"]) == 2

    process = chunker("ask", lighthouse, "-q", MASONS, "--model", out / "trained", "--json")
    assert "Preparing" in process.stderr
    assert json.loads(process.stdout)["answers"]
