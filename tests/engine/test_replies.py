"""Whatever bytes a worker sends, the judge gets a reply or refuses them, at a bounded cost."""

import json
import socket
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ottermark.channel import Channel, Closed, Oversized
from ottermark.judge import replies

FIELDS = ["kind", "answer", "error", "message", "trail", "outputs", "runs", "printed", "question"]
KINDS = st.sampled_from(["done", "checkcalled", "answer", "tested", "outofmemory"])
DOCUMENTS = st.recursive(
    st.none() | st.integers() | st.floats() | st.text() | KINDS,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=12,
)
NEAR_REPLIES = st.builds(
    lambda kind, rest: json.dumps(rest | {"kind": kind}).encode(),
    KINDS,
    st.dictionaries(st.sampled_from(FIELDS), DOCUMENTS, max_size=3),
)


@settings(derandomize=True, max_examples=200, deadline=2000)
@given(st.binary() | NEAR_REPLIES)
def test_any_bytes_are_a_reply_or_garbled(message):
    with suppress(replies.Garbled):
        assert isinstance(replies.decode(message, replies.REPLIES), replies.Reply)


@pytest.mark.parametrize(
    "build",
    [
        lambda: b"[" * 100_000,
        lambda: b"[" + b"[]," * 10_000_000 + b"[]]",
        lambda: b"9" * 1_000_000,
        lambda: b'{"kind": "\\ud800"}',
        lambda: b'{"kind": "done", "\\ud800": 1, "error": {"message": 3}}',
        lambda: b"\xff\xfe\x00",
    ],
    ids=["deep", "wide", "long number", "odd tag", "odd key", "not text"],
)
def test_a_costly_message_is_refused_cheaply(build):
    message = build()
    tracemalloc.start()
    try:
        with pytest.raises(replies.Garbled):
            replies.decode(message, replies.REPLIES)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@settings(derandomize=True, max_examples=100, deadline=2000)
@given(st.lists(st.binary(max_size=40), max_size=4), st.binary(max_size=20))
def test_a_channel_gives_whole_messages_and_then_refuses_the_rest(messages, rest):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        for message in messages:
            Channel(theirs).send(message)
        theirs.sendall(rest)
        theirs.close()
        channel = Channel(ours)
        assert [channel.receive(limit=40) for _ in messages] == messages
        with pytest.raises((Closed, Oversized)):
            for _ in range(3):
                assert len(channel.receive(limit=40)) <= len(rest)
