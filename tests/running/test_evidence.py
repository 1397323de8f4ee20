"""How often asking again tells other weights from a server that is not quite deterministic."""

import random

import pytest

from spatial_tasks.item import Item
from spatial_tasks.running.evidence import Answered, Witness, stretches
from spatial_tasks.running.received import Received
from spatial_tasks.running.requests import Request

OPTIONS = {letter: f"option {letter}" for letter in "ABCD"}
REQUESTS = [
    Request(Item(id=str(n), question="Which?", kind="choice", options=OPTIONS, gold="A", cluster=""))
    for n in range(400)
]
TRIALS = 100


def share_trusted(saved_count, *, changed=0.0, noise=0.0, is_sampled=False, **report):
    """The new model gives another answer to the share `changed`, and each reply slips with the chance `noise`."""

    def is_trusted(seed):
        chance = random.Random(seed)
        old = {request.name: chance.randrange(4) for request in REQUESTS[:saved_count]}
        new = {name: answer + (chance.random() < changed) for name, answer in old.items()}

        def reply(answer):
            return Received(text="ABCD"[(answer + (chance.random() < noise)) % 4], **report)

        witness = Witness(lambda asked: {one.name: reply(new[one.name]) for one in asked}, is_sampled=is_sampled)
        return not witness.doubt([Answered(request, reply(old[request.name])) for request in REQUESTS[:saved_count]])

    return sum(map(is_trusted, range(TRIALS))) / TRIALS


@pytest.mark.parametrize("count", [1, 30, 400])
def test_a_steady_server_is_trusted_and_a_wholly_other_model_is_not(count):
    assert (share_trusted(count), share_trusted(count, changed=1)) == (1, 0)


@pytest.mark.parametrize("count", [30, 400])
def test_a_little_noise_is_allowed(count):
    assert share_trusted(count, noise=0.03) >= 0.9


@pytest.mark.parametrize(("count", "changed", "most"), [(30, 0.5, 0.02), (400, 0.25, 0.01), (400, 0.1, 0.1)])
def test_a_similar_model_is_found_out(count, changed, most):
    assert share_trusted(count, changed=changed) <= most


@pytest.mark.parametrize(
    ("report", "trusted"),
    [
        ({"served": "gpt-5-2025-08-07"}, True),
        ({"fingerprint": "fp_44709d6fcb"}, True),
        ({"served": "run-20260101", "is_served_as_asked": True}, False),
        ({"fingerprint": "vllm-0.19.0-tp2-1a2b3c4d"}, False),
        ({"fingerprint": "b4000-0123abcd"}, False),
        ({"fingerprint": "fp_ollama"}, False),
    ],
)
def test_sampled_replies_need_a_report_that_is_of_the_weights(report, trusted):
    assert (share_trusted(30, noise=0.5, is_sampled=True, **report) > 0.9) == trusted


@pytest.mark.parametrize(("fingerprints", "sizes"), [("ababcab", [7]), ("aaabbb", [3, 3]), ("abcdefghijk", [11])])
def test_only_a_lasting_change_of_fingerprint_splits_replies(fingerprints, sizes):
    assert list(map(len, stretches([(None, Received(text="A", fingerprint=one)) for one in fingerprints]))) == sizes


def test_a_server_that_now_shrinks_the_images_is_found_out():
    witness = Witness(lambda asked: {one.name: Received(text="A", input_tokens=90) for one in asked}, is_sampled=False)
    assert "input tokens" in witness.doubt(
        [Answered(request, Received(text="A", input_tokens=900)) for request in REQUESTS]
    )
