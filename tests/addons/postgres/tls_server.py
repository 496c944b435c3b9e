"""Answers one query over TLS, with a last record that does not fit in libpq's buffer.

PostgreSQL itself writes small records, but proxies in front of it need not. This makes a
certificate for db.test in FOLDER, and prints its port. It leaves a second query unanswered, and
prints whether the request to cancel that was encrypted.
"""

import socket
import ssl
import struct
import subprocess
import sys

LARGEST_RECORD = 16384
TLS_REQUEST = struct.pack("!II", 8, 80877103)
KEY = b"pid.key."


def message(kind, body):
    return kind + struct.pack("!I", len(body) + 4) + body


def main(folder):
    certificate, key = f"{folder}/tls.crt", f"{folder}/tls.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=db.test",
                    "-out", certificate, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(60)
    print(listener.getsockname()[1], flush=True)

    plain, _ = listener.accept()
    plain.recv(8)
    plain.sendall(b"S")
    client = context.wrap_socket(plain, server_side=True)
    client.recv(4096)
    client.sendall(message(b"R", bytes(4)) + message(b"K", KEY) + message(b"Z", b"I"))
    client.recv(4096)
    column = b"text\0" + struct.pack("!IhIhih", 0, 0, 25, -1, -1, 0)
    row = message(b"D", struct.pack("!hI", 1, 5000) + b"x" * 5000)
    answer = (message(b"T", b"\0\1" + column) + 4 * row + message(b"C", b"SELECT 4\0")
              + message(b"Z", b"I"))
    client.sendall(answer[:-LARGEST_RECORD])
    client.sendall(answer[-LARGEST_RECORD:])
    if not client.recv(4096).startswith(b"Q"):
        return

    canceller, _ = listener.accept()
    is_encrypted = canceller.recv(8) == TLS_REQUEST
    if is_encrypted:
        canceller.sendall(b"S")
        canceller = context.wrap_socket(canceller, server_side=True)
    if canceller.recv(4096).endswith(KEY):
        print("encrypted" if is_encrypted else "plain", flush=True)


main(sys.argv[1])
