"""Stands between a client and the harness's PostgreSQL server, and cuts one connection at its COMMIT."""

import itertools
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

COMMIT = b"Q\0\0\0\x0bCOMMIT\0"


class Passage(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with socket.create_connection(("127.0.0.1", relay.port)) as server, suppress(ConnectionError):
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                sender = select.select([client, server], [], [])[0][0]
                data = sender.recv(1 << 16)
                if data == COMMIT and next(relay.commits) == relay.cut_at:
                    relay.has_cut = True
                    if relay.delivers:
                        server.sendall(data)
                    return
                if not data:
                    return
                (server if sender is client else client).sendall(data)


@contextmanager
def cutting_relay(port, cut_at, delivers):
    """With `delivers`, the server gets that COMMIT and only its answer is lost."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Passage) as relay:
        relay.port, relay.cut_at, relay.delivers = port, cut_at, delivers
        relay.commits, relay.has_cut = itertools.count(1), False
        threading.Thread(target=relay.serve_forever, args=(0.01,)).start()
        try:
            yield relay
        finally:
            relay.shutdown()
