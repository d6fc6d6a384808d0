"""Small stand-ins whose right behaviour is known exactly."""

import string
from dataclasses import replace

import numpy as np
import torch
import transformers

from chunker import Document, Reader
from chunker.data.examples import Example
from chunker.encoder.head import AnswerHead
from chunker.encoder.module import SpanEncoder
from chunker.encoder.prepare import open_inputs
from chunker.encoder.probes import LogitScale
from chunker.encoder.protocol import Output
from chunker.encoder.torch_encoder import TorchEncoder
from chunker.keywords.lexicon import Lexicon
from chunker.navigator.modules import NavigatorModules
from chunker.navigator.navigator import Navigator, Settings, load_lexicon
from chunker.reader import find_model
from chunker.reading.assessment import MEMORY, STATE_SIZE
from chunker.reading.loop import ReadingLoop
from chunker.reading.spans import CANDIDATES

WINDOW = 64
PLACES = """\
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:ny a :City ; rdfs:label "Nueva York"@es, "New York"@en ; :liesOn :hudson .
:york a :City ; rdfs:label "York" ; :population 200000 .
:zurich a :City ; rdfs:label "Zürich" .
:hudson a :River ; rdfs:label "Hudson" .
:ferry rdfs:subClassOf :SailingShip ; skos:prefLabel "ferry" ; skos:altLabel "packet" .
:needle :foundIn [ :madeOf :hay ] .
"""


def fill(count):
    return "The clerk filed another page. " * count


def save_tiny_bert(folder, model_class=transformers.BertForQuestionAnswering):
    letters = string.ascii_lowercase + string.digits
    vocabulary = [
        *"[PAD] [UNK] [CLS] [SEP] [MASK] hay needle where is the".split(),
        *letters,
        *(f"##{letter}" for letter in letters),
        *string.punctuation,
        *"会议于周二在京都举行。",
    ]
    transformers.BertTokenizer({t: n for n, t in enumerate(vocabulary)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        initializer_range=0.2,
    )
    model_class(config).save_pretrained(folder)
    return folder


class NeedleEncoder:
    """Is sure of the span from one token to another, and of "no answer" where they are absent."""

    def __init__(self, first, last):
        self.ids = np.array([first, last])
        self.batches = []

    def read(self, inputs):
        self.batches.append(len(inputs))
        outputs = [np.zeros((len(given.ids), 2), np.float32) for given in inputs]
        for given, logits in zip(inputs, outputs, strict=True):
            logits[0] = 5
            logits[given.text] = 20 * (given.ids[given.text, None] == self.ids)
        return list(map(Output, outputs))


def early_keywords(sentences, **_):
    """Prefers earlier sentences, whatever they say."""
    return [-0.2 * np.arange(sentences.shape[1], dtype=np.float32)[None]]


def plain_value(chunks, spans, real, **_):
    """Believes the encoder: a candidate scores its span probability."""
    confidence = (0.01 + 0.98 * spans[..., 3]) * real
    so_far = np.arange(MEMORY * CANDIDATES) // CANDIDATES <= np.arange(MEMORY)[:, None]
    scores = confidence.reshape(len(real), 1, -1) * so_far
    state = np.zeros((len(real), MEMORY, STATE_SIZE), np.float32)
    return [scores, 0.8 * chunks[..., 2], 1 - scores.max(axis=-1), state]


def needle_loop(head, needle="needle"):
    ids, _ = head.tokenizer.encode(needle)
    navigator = Navigator(
        Settings("toy", WINDOW), Lexicon({}, {}), early_keywords, plain_value, None, "toy"
    )
    return ReadingLoop(replace(head, encoder=NeedleEncoder(ids[0], ids[-1])), navigator)


def haystack(needle_at, length=640):
    """An example of `length` tokens, in which token `needle_at` is the answer."""
    text = " ".join("needle" if token == needle_at else "hay" for token in range(length))
    span = (0, 4 * needle_at, 4 * needle_at + len("needle"))
    return Example(str(needle_at), "Where is it?", (Document(text),), ("needle",), (span,))


def unexported_reader(folder):
    """A trained folder run in PyTorch, which spares a test the seconds that exporting takes."""
    module = SpanEncoder(find_model(folder)[0])
    encoder = TorchEncoder(module, "cpu", "fp32")
    head = AnswerHead(open_inputs(module), encoder, LogitScale(), folder, module.extras)
    return Reader(
        head, NavigatorModules.load(folder).live(Settings.load(folder), load_lexicon(folder))
    )
