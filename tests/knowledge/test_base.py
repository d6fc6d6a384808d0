import json
import shutil

import numpy as np
import pytest
import torch

from chunker_knowledge import distmult
from chunker_knowledge.base import KnowledgeBase
from chunker_knowledge.errors import KnowledgeError
from chunker_knowledge.graph import Graph
from chunker_knowledge.lookup import Link, lookup
from chunker_knowledge.wordnet import read_wordnet


def unlearned(graph):
    vectors = np.arange(len(graph.entities))[:, None]
    return KnowledgeBase.of(graph, graph.take(), vectors % 1000, vectors[:0], {})


def test_distmult_infers_links_that_it_was_not_shown():
    pairs = [(a, b) for a in range(60) for b in range(60) if a != b and a // 6 == b // 6]
    known = np.random.default_rng(0).permutation([(a, 0, b) for a, b in pairs if a < b])
    torch.manual_seed(0)
    model = distmult.DistMult(60, 1)
    assert distmult.rank(model, known[:15], known).mrr < 0.3
    distmult.train(model, known[15:], 200, lambda _: None)
    assert distmult.rank(model, known[:15], known).hits_at_10 > 0.9


def test_filtered_ranks_on_a_worked_example():
    model = distmult.DistMult(4, 1)
    with torch.no_grad():
        model.entities.weight.zero_()[:, 0] = torch.tensor([1.0, 2.0, 3.0, 2.0])
        model.relations.weight.fill_(1)
    known = np.array([(0, 0, 1), (0, 0, 2)])
    # As the tail, 1 ties with 3 once the true 2 is filtered out. As the head, 0 comes last.
    assert distmult.rank(model, known[:1], known).mrr == pytest.approx((1 / 1.5 + 1 / 4) / 2)


def test_lookup_takes_the_longest_name_and_shows_its_links(small_knowledge):
    city, ferry = lookup(KnowledgeBase.load(small_knowledge), "New York's ferries")
    assert (city.phrase, city.id, ferry.label) == ("New York", "http://example.org/ny", "ferry")
    assert city.links == [Link("type", "City", True), Link("liesOn", "Hudson", True)]


def test_an_entity_of_nells_stands_for_its_categories():
    graph = Graph()
    for entity, category in [("city:buffalo", "city"), ("animal:buffalo", "animal")]:
        graph.add(entity, "generalizations", category)
        graph.name(entity, "Buffalo")
    names, vectors = unlearned(graph).concepts()
    (entry,) = names.find("buffaloes").entries
    assert vectors[names.meanings(entry), 0].tolist() == [1, 3]


def test_a_damaged_or_later_folder_is_refused(small_knowledge, tmp_path):
    folder = shutil.copytree(small_knowledge, tmp_path / "base")
    (folder / "knowledge.safetensors").write_bytes(b"cut")
    with pytest.raises(KnowledgeError, match="damaged"):
        KnowledgeBase.load(folder)
    (folder / "knowledge.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(KnowledgeError, match="later release"):
        KnowledgeBase.load(folder)


def test_the_whole_of_wordnet():
    try:
        read_wordnet(graph := Graph())
    except KnowledgeError as error:
        pytest.skip(str(error))
    base = unlearned(graph)
    goose, gave_up, paris = lookup(base, "geese gave up in Paris", most=1)
    assert (len(base.ids), goose.id, gave_up.phrase) == (117_659, "wordnet:goose.n.01", "gave up")
    assert Link("instance_hypernym", "national capital", True) in paris.links
