"""Tell a file's layout and benchmark from its first record."""

from chunker.data.benchmark import Benchmark
from chunker.data.layout import Layout
from chunker.data.sets import chinese, coqa, hotpotqa, plain, quac, squad, triviaqa
from chunker.text.words import UNSPACED, WORD


def recognise(record: object) -> tuple[type[Layout], Benchmark] | None:
    match record:
        case {"paragraphs": [{"qas": [{"followup": _} | {"orig_answer": _}, *_]}, *_]}:
            return quac.Section, quac.Quac()
        case {"dialogue_id": _, "turn_ids": _}:
            return quac.HubRow, quac.Quac()
        case {"paragraphs": [{"context": text, "qas": [{"id": key}, *_]}, *_]} if _is_chinese(text):
            return chinese.Passages, _chinese_benchmark(key)
        case {"paragraphs": _}:
            return squad.Article, squad.Squad()
        case {"context_text": _}:
            return chinese.CmrcContext, chinese.Cmrc()
        case {"story": _}:
            return coqa.Story, coqa.Coqa()
        case {"QuestionId": _}:
            return triviaqa.Entry, triviaqa.TriviaQa()
        case {"question_id": _, "entity_pages": _}:
            return triviaqa.HubRow, triviaqa.TriviaQa()
        case {"context": [[*_], *_], "question": text} if _is_chinese(text):
            return hotpotqa.CailEntry, hotpotqa.Cail()
        case {"context": [[*_], *_] | {"sentences": _}} | {"_id": _, "context": [*_]}:
            return hotpotqa.Entry, hotpotqa.Hotpot()
        case {"context": text, "id": key, "answers": {"text": _}} if _is_chinese(text):
            return chinese.HubRow, _chinese_benchmark(key)
        case {"context": _, "answers": {"text": _} | [{"text": _}, *_]}:
            return squad.HubRow, squad.Squad()
        case {"question": _}:
            return plain.Line, plain.AnyLanguage()
    return None


def _is_chinese(text: object) -> bool:
    return isinstance(text, str) and 2 * len(UNSPACED.findall(text)) > len(WORD.findall(text))


def _chinese_benchmark(question_id: object) -> Benchmark:
    return chinese.Cmrc() if "_QUERY_" in str(question_id) else chinese.DuReader()
