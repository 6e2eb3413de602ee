import asyncio
import contextlib

import msgspec
import pytest

from ebbtide.protocol import wire
from ebbtide.protocol.agents import Member, Order, Probe, Report, Request, Wish

SECRET = "the-secret-of-this-job"


@contextlib.asynccontextmanager
async def serving(handle):
    async with await asyncio.start_server(handle, "127.0.0.1", 0) as server:
        yield wire.join_address(*server.sockets[0].getsockname())


def agent(heard, secret=SECRET):
    async def respond(request):
        heard.append(request)
        return Report("incarnation")

    return serving(lambda reader, writer: wire.answer(reader, writer, "w0", secret, respond))


def exchange(request, secret=SECRET):
    heard = []

    async def talk():
        async with agent(heard) as address:
            with contextlib.suppress(wire.NoAnswer):
                return await wire.ask(address, secret, request, 30)

    return asyncio.run(talk()), heard


def test_holder_of_the_secret_is_heard_and_answered():
    request = Request("w0", Order(3, (Member("w0", "[::1]:7677", 2),), Wish.STOP))
    assert exchange(request) == (Report("incarnation"), [request])


def test_caller_with_another_secret_is_not_heard():
    assert exchange(Request("w0", Probe()), secret="another") == (None, [])


def test_request_for_the_previous_owner_of_an_address_is_not_heard():
    assert exchange(Request("w1", Probe())) == (None, [])


def test_oversized_request_is_not_heard():
    member = Member("w" * wire.MAX_MESSAGE_BYTES, "127.0.0.1:1", 1)
    assert exchange(Request("w0", Order(1, (member,)))) == (None, [])


def test_recorded_request_holds_no_secret_and_cannot_be_replayed():
    heard, recorded = [], bytearray()

    async def talk():
        async with agent(heard) as address:

            async def tap(reader, writer):
                from_agent, to_agent = await asyncio.open_connection(*wire.split_address(address))
                await asyncio.gather(copy(reader, to_agent, recorded), copy(from_agent, writer, bytearray()))

            async with serving(tap) as tapped:
                await wire.ask(tapped, SECRET, Request("w0", Probe()), 30)
            reader, writer = await asyncio.open_connection(*wire.split_address(address))
            writer.write(recorded)
            with contextlib.suppress(ConnectionError):
                await reader.read()
            writer.close()

    async def copy(reader, writer, record):
        while data := await reader.read(4096):
            record += data
            writer.write(data)
        writer.close()

    asyncio.run(talk())
    assert len(heard) == 1
    assert b"Probe" in recorded
    assert SECRET.encode() not in recorded


def test_fields_from_a_newer_version_are_ignored():
    text = b'{"worker": "w0", "version": 9, "new": 1, "body": {"type": "Order", "epoch": 2, "warm": true}}'
    assert msgspec.json.decode(text, type=Request).body == Order(2)


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_addresses_of_both_families_survive_joining(host):
    assert wire.split_address(wire.join_address(host, 7677)) == (host, 7677)
