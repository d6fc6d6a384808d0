from chunker.keywords.bridges import bridged
from chunker.reading.hops import join
from chunker.text.index import Index
from tests.toys import fill

SECTIONS = {
    "Harbour Lights": "Harbour Lights is a film that was directed by Ida Voss.",
    "Clerks": fill(30),
    "Bo Lind": "The actor was born in Oslo. He directed no film.",
    "Ida Voss": "She came into the world in Turku. She paints.",
}
TEXT = "\n\n".join(f"{title}\n\n{body}" for title, body in SECTIONS.items())


def test_a_name_in_the_evidence_moves_the_keywords_to_its_section(reader):
    search = reader.loop.search("Where was the director of Harbour Lights born?", (TEXT,))
    unread = (search.index.sentences.heading > 0).astype(float)

    def likeliest(odds):
        return search.index.text(search.index.sentence(odds.argmax()))

    assert "Oslo" in likeliest(search.probabilities * unread)
    assert "Turku" in likeliest(bridged(search, [1], unread))


def test_joined_sentences_keep_their_titles_and_order_and_fit(reader):
    index = Index((TEXT,), reader.loop.head.tokenizer)
    last = len(index.sentences) - 1
    texts = [index.text(piece) for piece in join(index, [last, 1, last - 1], length=28)]
    assert texts == [f"Harbour Lights\n\n{SECTIONS['Harbour Lights']}", "Ida Voss", "She paints."]
