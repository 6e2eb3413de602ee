"""One request and its report over a TCP connection, each signed with the job's secret.

Both sides first send a fresh nonce. Every signature covers both nonces and the direction, so the
secret never travels and a recorded message is worthless. Messages are not encrypted.
"""

import asyncio
import hmac
import secrets
from collections.abc import Awaitable, Callable

import msgspec

from ebbtide.protocol.agents import Report, Request

MAX_MESSAGE_BYTES = 4 << 20
_NONCE_BYTES = 16
_SIGNATURE_BYTES = 32
_REQUEST_SECONDS = 10


class NoAnswer(Exception):
    """The agent cannot be reached, is too slow, or is not the one that was asked for."""


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


class _Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, secret: str) -> None:
        self._reader, self._writer, self._key = reader, writer, secret.encode()
        self._nonces = b""

    async def greet(self, *, calling: bool) -> None:
        ours = secrets.token_bytes(_NONCE_BYTES)
        self._writer.write(ours)
        theirs = await self._reader.readexactly(_NONCE_BYTES)
        self._nonces = ours + theirs if calling else theirs + ours

    async def send(self, direction: bytes, message: Request | Report) -> None:
        body = msgspec.json.encode(message)
        size = len(body).to_bytes(4, "big")
        # The size has its own signature, so that a stranger cannot make the reader buffer a body.
        self._writer.write(size + self._sign(direction, size) + body + self._sign(direction, size + body))
        await self._writer.drain()

    async def receive(self, direction: bytes) -> bytes:
        size = await self._reader.readexactly(4)
        await self._verify(direction, size)
        if int.from_bytes(size, "big") > MAX_MESSAGE_BYTES:
            raise NoAnswer(f"the message is larger than {MAX_MESSAGE_BYTES} bytes")
        body = await self._reader.readexactly(int.from_bytes(size, "big"))
        await self._verify(direction, size + body)
        return body

    def _sign(self, direction: bytes, data: bytes) -> bytes:
        return hmac.digest(self._key, direction + self._nonces + data, "sha256")

    async def _verify(self, direction: bytes, data: bytes) -> None:
        signature = await self._reader.readexactly(_SIGNATURE_BYTES)
        if not hmac.compare_digest(signature, self._sign(direction, data)):
            raise NoAnswer("the message is not signed with the job's secret")


async def ask(address: str, secret: str, request: Request, timeout: float) -> Report:
    try:
        async with asyncio.timeout(timeout):
            reader, writer = await asyncio.open_connection(*split_address(address))
            try:
                channel = _Channel(reader, writer, secret)
                await channel.greet(calling=True)
                await channel.send(b">", request)
                return msgspec.json.decode(await channel.receive(b"<"), type=Report)
            finally:
                writer.close()
    except TimeoutError:
        raise NoAnswer(f"no answer from {address} in {timeout:g} s") from None
    except EOFError:
        raise NoAnswer(f"{address} closed the connection without an answer") from None
    except (OSError, msgspec.DecodeError) as error:
        raise NoAnswer(f"no answer from {address}: {error}") from None


async def answer(
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
    worker: str,
    secret: str,
    respond: Callable[[Request], Awaitable[Report]],
) -> None:
    """Serves one connection. A caller without the secret learns nothing."""
    channel = _Channel(reader, writer, secret)
    try:
        async with asyncio.timeout(_REQUEST_SECONDS):
            await channel.greet(calling=False)
            request = msgspec.json.decode(await channel.receive(b">"), type=Request)
        if request.worker == worker:
            await channel.send(b"<", await respond(request))
    except (OSError, EOFError, NoAnswer, msgspec.DecodeError):
        pass
    finally:
        writer.close()
