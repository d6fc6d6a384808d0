"""`pipeline("question-answering")`, with the old call and the old shapes of its results."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from chunker.drop_in.calls import model_name, pairs
from chunker.drop_in.one_window import apart, decode, is_close_call
from chunker.drop_in.shapes import (
    EVERY_CANDIDATE,
    Found,
    alone_or_listed,
    from_result,
    nothing,
    shaped,
)
from chunker.effort import PRICES, Effort, check_effort
from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker.errors import InputError
from chunker.keywords.question import check_question
from chunker.navigator.navigator import window_for
from chunker.reader import Reader, find_model
from chunker.reading.episode import Episode
from chunker.reading.loop import ReadingLoop, check_language
from chunker.reading.plans import Sweep
from chunker.reading.policies import Planned
from chunker.result import summarise
from chunker.text.document import Document
from chunker.text.words import WORD, mend

_INPUT_NAMES = ("question", "context", "X", "data")
_OLD_LENGTH, _OLD_ANSWER_TOKENS = 384, 15
_MOST_CHARACTERS_A_TOKEN = 16


@dataclass(frozen=True)
class Options:
    top_k: int = 1
    max_answer_len: int | None = None
    handle_impossible_answer: bool = False
    max_seq_len: int | None = None
    doc_stride: int | None = None
    align_to_words: bool = True
    effort: Effort = "balanced"
    # These changed no answer in the old pipeline, and change none here.
    max_question_len: int | None = None
    batch_size: int | None = None
    padding: object = None

    def __post_init__(self) -> None:
        if self.top_k < 1 or (self.max_answer_len is not None and self.max_answer_len < 1):
            raise InputError("top_k and max_answer_len must be 1 or more")
        check_effort(self.effort)
        if not 0 <= (self.doc_stride or 0) < (length := self.max_seq_len or _OLD_LENGTH):
            raise InputError(f"a doc_stride of {self.doc_stride} does not fit a length of {length}")

    def updated(self, given: dict[str, Any]) -> "Options":
        given = {"top_k" if key == "topk" else key: value for key, value in given.items()}
        if unknown := given.keys() - {option.name for option in fields(self)}:
            raise TypeError(f"the pipeline has no option {', '.join(sorted(unknown))}")
        return replace(self, **{key: value for key, value in given.items() if value is not None})


class Pipeline:
    def __init__(
        self, model: str | None, device: str | None, precision: str | None, options: Options
    ) -> None:
        self._model, self._precision, self._options = model, precision, options
        self._reader = Reader.load(model, device=device, precision=precision)
        self._hardware = Hardware.choose(device, "fp32")

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        given = {name: named.pop(name) for name in _INPUT_NAMES if name in named}
        options = self._options.updated(named)
        results = (self._answer(*pair, options) for pair in pairs(inputs, given))
        if any(isinstance(source, Iterator) for source in (*inputs, *given.values())):
            return results
        return alone_or_listed(list(results))

    @cached_property
    def _exact_head(self) -> AnswerHead:
        """The old pipeline ran in fp32, and int8 can tip a close call the other way."""
        return AnswerHead.load(find_model(self._model)[0], self._hardware)

    def _answer(self, question: str, context: str, options: Options) -> Any:
        inputs = self._reader.loop.head.inputs
        check_question(question, inputs.tokenizer)
        if not WORD.search(context):
            return nothing(1.0 if options.handle_impossible_answer else 0.0)
        room = min(
            (options.max_seq_len or _OLD_LENGTH) - inputs.tokenizer.special_count, inputs.longest
        )
        fits = len(context) <= _MOST_CHARACTERS_A_TOKEN * room and room >= sum(
            len(inputs.tokenizer.encode(mend(text))[0]) for text in (question, context)
        )
        # A reader with heads of its own was trained on our windows, and never met the old pipeline.
        if fits and not self._reader.loop.head.extras.identity:
            loop = self._reader.loop
            check_language(question, loop.indexes.get((context,)), loop.head)
            found, no_answer = self._in_one_window(question, context, options)
        else:
            found, no_answer = self._by_skimming(question, context, options)
        return shaped(found, no_answer, options.top_k, options.handle_impossible_answer)

    def _in_one_window(
        self, question: str, context: str, options: Options
    ) -> tuple[list[Found], float]:
        head, longest = self._reader.loop.head, options.max_answer_len or _OLD_ANSWER_TOKENS
        _, offsets = head.tokenizer.encode(mended := mend(context))
        given = head.inputs.of_texts(mend(question), mended)
        for reading in [head] if self._precision == "fp32" else [head, self._exact_head]:
            (logits,) = reading.read([given])
            spans, no_answer = decode(
                context, offsets, logits, longest, options.align_to_words, options.top_k
            )
            if not is_close_call(spans, no_answer * options.handle_impossible_answer):
                break
        return apart(spans), no_answer

    def _by_skimming(
        self, question: str, context: str, options: Options
    ) -> tuple[list[Found], float]:
        own, policy = self._reader.loop, self._reader.policy
        settings = own.navigator.settings
        if options.effort == "full":
            step = None
            if options.max_seq_len or options.doc_stride is not None:
                window = window_for(options.max_seq_len or _OLD_LENGTH)
                settings = replace(settings, window=window, digests=False)  # They would be longer.
            if options.doc_stride is not None:
                step = settings.window - options.doc_stride
            policy = Planned(Sweep(step))
        loop = ReadingLoop(own.head, replace(own.navigator, settings=settings), own.indexes)
        if (search := loop.search(question, (context,))) is None:
            return [], 1.0
        loop.run([episode := Episode(search, policy.actions, PRICES[options.effort])], policy)
        result = summarise(
            question, episode, [Document(context)], EVERY_CANDIDATE, settings.abstain_below
        )
        return from_result(result, context, own.head.tokenizer, options.max_answer_len)


def pipeline(
    task: str = "question-answering",
    model: Any = None,
    *,
    tokenizer: Any = None,
    device: Any = None,
    framework: str | None = None,
    precision: str | None = None,
    **options: Any,
) -> Pipeline:
    """Transformers' call. The options may also be given with each question.

    >>> qa = pipeline("question-answering")
    >>> qa(question="Who founded the firm?", context="Uma founded the firm.")["answer"]
    'Uma'
    """
    if task != "question-answering" or framework not in (None, "pt"):
        raise InputError("the only task is question-answering, and the only framework pt")
    if isinstance(device, int):
        device = "cpu" if device < 0 else f"cuda:{device}"
    chosen = Options().updated(options)
    return Pipeline(model_name(model, tokenizer), device and str(device), precision, chosen)
