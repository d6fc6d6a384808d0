"""The actor's own logic. `tests/agents/test_on_ray.py` runs it in Ray."""

import asyncio
import pickle
from dataclasses import replace

import numpy as np
import pytest

from chunker.cluster.shared_head import QUEUED_REQUESTS, SharedHead
from tests.toys import NeedleEncoder


def test_waiting_requests_share_a_bounded_batch_and_each_gets_its_own_reads(tiny_head):
    encoder = NeedleEncoder(0, 0)
    shared = SharedHead(lambda: replace(tiny_head, encoder=encoder))
    requests = [[tiny_head.tokenizer.pair(np.arange(2), np.arange(n))] * 2 for n in range(1, 100)]

    async def ask_all():
        replies = await asyncio.gather(*map(shared.read, requests))
        with pytest.raises(AttributeError):
            await shared.read(["not an input"])
        return replies, await shared.read(requests[0])

    replies, after_a_fault = asyncio.run(ask_all())
    assert [len(reply[1].spans) for reply in replies] == [len(r[1].ids) for r in requests]
    assert encoder.batches[:2] == [2 * QUEUED_REQUESTS, 2 * (99 - QUEUED_REQUESTS)]
    assert len(after_a_fault) == 2


def test_a_tokenizer_that_went_to_a_worker_still_takes_special_tokens_for_text(tokenizer):
    text = "a </s> [SEP] ﬁn"
    np.testing.assert_equal(
        pickle.loads(pickle.dumps(tokenizer)).encode(text), tokenizer.encode(text)
    )
