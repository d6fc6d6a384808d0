"""Tiny data sets in the benchmarks' own layouts."""

import json


def _answer(text, start):
    return {"text": text, "answer_start": start}


def _reply(text, rationale):
    start = _STORY.find(rationale) if rationale else -1
    return {"input_text": text, "span_start": start, "span_end": start + len(rationale)}


_QAS = [
    {"id": 7, "question": "Who lost?", "answers": [_answer("Bo", 12), _answer("Cy", 0)]},
    {"id": "none", "question": "Who drew?", "answers": []},
]
_PARAGRAPHS = [{"context": "Ida won.", "qas": []}, {"context": "Bo ran and Bo lost.", "qas": _QAS}]
SQUAD = {"data": [{"paragraphs": _PARAGRAPHS}]}

_STORY = "Cotton lived in an old barn, by a farm. She lived with her mother."
_TURNS = {
    "Where did Cotton live?": _reply("in the old barn", "Cotton lived in an old barn, by a farm"),
    "Alone?": _reply("No.", " She lived with her mother."),
    "Why?": _reply("unknown", ""),
}
COQA = {
    "data": [
        {
            "id": "1",
            "source": "mctest",
            "story": _STORY,
            "questions": [{"input_text": q, "turn_id": n} for n, q in enumerate(_TURNS, 1)],
            "answers": list(_TURNS.values()),
        }
    ]
}

_CANNOT = _answer("CANNOTANSWER", 34)
_DIALOGUE = {
    "id": "C_1",
    "context": "Leadon joined the Eagles in 1971. CANNOTANSWER",
    "qas": [
        {"id": "C_1_q#0", "question": "When did he join?", "yesno": "x", "followup": "y"}
        | {"answers": [_answer("in 1971", 25), _answer("1971", 28), _CANNOT]}
        | {"orig_answer": _answer("in 1971", 25)},
        {"id": "C_1_q#1", "question": "When did he leave?", "yesno": "x", "followup": "n"}
        | {"answers": [_answer("1971", 28), _CANNOT], "orig_answer": _CANNOT},
    ],
}
QUAC = {"data": [{"paragraphs": [_DIALOGUE]}]}

HOTPOT = [
    {
        "_id": "h",
        "question": "Where is the museum?",
        "answer": "Oslo",
        "supporting_facts": [["Museum", 1]],
        "context": [
            ["Norway", ["Oslo is cold."]],
            ["Museum", ["It has ships.", " It is in Oslo."]],
        ],
    }
]

_CLAUSES = ["经审理查明，", "被告借款五万元，", "至今未还。"]
CAIL = [
    {"_id": key, "question": question, "answer": answer, "context": [[_CLAUSES[0], _CLAUSES]]}
    | {"supporting_facts": [] if answer == "unknown" else [[_CLAUSES[0], 1]]}
    for key, question, answer in [
        (1, "借款多少？", "五万元"),
        (2, "被告是否借款？", "yes"),
        (3, "利息多少？", "unknown"),
    ]
]


def trivia(key, pages, aliases, question="Which city?"):
    """`pages` are paths under the evidence folder. Without `aliases` it is a test question."""

    def listed(folder):
        return [{"Filename": p.split("/", 1)[1]} for p in pages if p.startswith(f"{folder}/")]

    entry = {"QuestionId": key, "Question": question}
    entry |= {"EntityPages": listed("wikipedia"), "SearchResults": listed("web")}
    return entry | ({"Answer": {"NormalizedAliases": aliases}} if aliases else {})


def save_json(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(content))
    return file


def save_lines(file, rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def save_triviaqa(folder, domain, entries, pages):
    for name, text in pages.items():
        (file := folder / "evidence" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return save_json(folder / "qa" / "set.json", {"Data": entries, "Domain": domain})
