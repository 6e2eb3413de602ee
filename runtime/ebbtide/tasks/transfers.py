"""Moves values between ranks, in the background thread."""

from collections import defaultdict

import numpy as np

from ebbtide.tasks.arrays import raw_bytes
from ebbtide.tasks.devices import on_host
from ebbtide.tasks.graph import Receive, Send
from ebbtide.tasks.messages import Received
from ebbtide.tasks.rank import Rank
from ebbtide.tasks.world import Offer, Request, World


class Transfers:
    def __init__(self, rank: Rank, world: World) -> None:
        # Between this rank's cut and the last rank's, nothing that it sends may reach another's cut.
        self.paused = False
        self._rank, self._world = rank, world
        self._sending: dict[tuple[int, int], tuple[Send, Request]] = {}
        self._expected: dict[tuple[int, int], Receive] = {}
        self._offered: dict[tuple[int, int], Offer] = {}
        self._receiving: list[tuple[Receive, Request]] = []

    @property
    def in_flight(self) -> bool:
        return bool(self._sending or self._receiving)

    def advance(self) -> bool:
        """Whether anything happened."""
        if self.paused:
            return False
        rank, world = self._rank, self._world
        nodes, offers = rank.graph.transfers, world.offers
        busy = bool(nodes or offers or rank.results_to_share)
        while nodes:
            self._start(nodes.popleft())
        while offers:
            offer = offers.pop()
            self._offered[offer.source, offer.tag] = offer
            self._pair((offer.source, offer.tag))
        while rank.results_to_share:
            result = rank.results_to_share.pop(0)
            for peer in range(1, world.size):
                world.tell(peer, result)
        return self._complete_receives() or busy

    def acknowledged(self, peer: int, receipt: Received) -> None:
        sent = [self._sending.pop((peer, serial)) for serial in receipt.serials]
        Request.Waitall([request for _, request in sent])
        with self._rank.lock:
            for send, _ in sent:
                self._rank.finish(send)

    def _start(self, node: Send | Receive) -> None:
        if isinstance(node, Send):
            request = self._world.send_value(node.peer, node.serial, raw_bytes(on_host(node.inputs[0])))
            self._sending[node.peer, node.serial] = (node, request)
        else:
            address = (node.outputs[0].owner, self._world.tag(node.serial))
            self._expected[address] = node
            self._pair(address)

    def _pair(self, address: tuple[int, int]) -> None:
        if address not in self._expected or address not in self._offered:
            return
        receive, offer = self._expected.pop(address), self._offered.pop(address)
        value = receive.outputs[0]
        if offer.size != value.nbytes:
            return  # the ranks' calls differ, and their next marks will say how
        value.host = np.empty(value.region.shape, value.region.dtype)
        self._receiving.append((receive, offer.message.Irecv(raw_bytes(value.host))))

    def _complete_receives(self) -> bool:
        done = self._receiving and Request.Testsome([request for _, request in self._receiving])
        if not done:
            return False
        receipts: defaultdict[int, list[int]] = defaultdict(list)
        with self._rank.lock:
            for index in done:
                receive = self._receiving[index][0]
                receipts[receive.outputs[0].owner].append(receive.serial)
                self._rank.finish(receive)
        self._receiving = [(receive, request) for receive, request in self._receiving if request]
        for peer, serials in receipts.items():
            self._world.tell(peer, Received(serials))
        return True
