"""A TCP relay on loopback that can make the server behind it hang, vanish or answer with an S3 error."""

import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

HANG, DROP = "hang", "drop"


def s3_error(status, code, message=""):
    body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return f"HTTP/1.1 {status} Error\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


class Relay:
    def __init__(self, port):
        self.requests = []  # the heads of those that were HTTP
        self.struck = 0
        self._faults = []
        relay = self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
                    for each in (server, self.request):
                        each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=_copy, args=(server, self.request), daemon=True).start()
                    with _shut(server):
                        relay._forward(self.request, server)

        class Server(socketserver.ThreadingTCPServer):
            daemon_threads, request_queue_size = True, 256

        self._server = Server(("127.0.0.1", 0), Handler)
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    @contextmanager
    def failing(self, how, only=b""):
        """`how` is HANG, DROP or an answer. It strikes what a client sends that begins with the pattern `only`."""
        self.struck = 0
        self._faults.append(fault := (how, only, over := threading.Event()))
        try:
            yield
        finally:
            self._faults.remove(fault)
            over.set()

    def _forward(self, client, server):
        while data := client.recv(2**16):
            if re.match(rb"[A-Z]+ /", data):
                self.requests.append(data.partition(b"\r\n\r\n")[0].decode().lower())
            if fault := next((each for each in [*self._faults] if re.match(each[1], data)), None):
                how, _, over = fault
                self.struck += 1
                if how != HANG:
                    return client.sendall(b"" if how == DROP else how)
                over.wait()
            server.sendall(data)
        return None

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _copy(source, target):
    with suppress(OSError), _shut(target):
        while data := source.recv(2**16):
            target.sendall(data)


@contextmanager
def _shut(connection):
    try:
        yield
    finally:
        connection.shutdown(socket.SHUT_RDWR)
