"""Answer questions about long documents by reading only the windows that matter."""

import os

# Both libraries read these as they are imported, and every module of ours comes after this one.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from chunker.drop_in.pipeline import pipeline
from chunker.errors import InputError, ModelError
from chunker.reader import Reader
from chunker.result import Answer, Result, Step
from chunker.text.document import Document

__all__ = ["Answer", "Document", "InputError", "ModelError", "Reader", "Result", "Step", "pipeline"]
