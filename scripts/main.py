"""The commands, and how errors and notices reach the terminal."""

import io
import logging
import sys

import typer

from chunker.errors import InputError
from chunker.escaping import printable
from chunker_knowledge.errors import KnowledgeError

from . import ask, chat, compare, evaluate, knowledge, predict, serve, train
from .lists import ListsCommand

app = typer.Typer(
    help="Answer questions about long documents by reading only the windows that matter.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They would print local variables, and so users' text.
)
app.command()(ask.ask)
app.command()(chat.chat)
app.command()(evaluate.evaluate)
app.command()(predict.predict)
app.command(cls=ListsCommand)(compare.compare)
app.command(cls=ListsCommand)(train.train)
app.command()(serve.serve)
app.add_typer(knowledge.app, name="knowledge")


class _HarmlessNotice(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For terminals that lack a character.
    notices = logging.StreamHandler()
    notices.setFormatter(_HarmlessNotice())
    for package in ("chunker", "chunker_agents", "chunker_knowledge"):
        logging.getLogger(package).addHandler(notices)
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        app()
    except (InputError, KnowledgeError, OSError) as error:
        # An error from a Ray worker has its traceback in its message, and its own text in `cause`.
        sys.exit(f"chunker: {printable(str(getattr(error, 'cause', error)))}")
