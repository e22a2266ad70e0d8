"""Stand in for Python: hand the command to the fork server, pass signals on, and end as the fork does.

It imports only built-in modules, since its start-up is what every fork costs.
"""

import _signal
import _socket
import marshal
import os
import sys


def inherited_descriptors():
    def is_open(number):
        try:
            return os.get_inheritable(number)
        except OSError:
            return False

    return list(filter(is_open, map(int, os.listdir("/dev/fd"))))  # noqa: PTH208


def main(address, python, *arguments):
    descriptors, umask = inherited_descriptors(), os.umask(0)
    os.umask(umask)
    server = _socket.socket(_socket.AF_UNIX)
    server.connect(address)
    packed = b"".join(number.to_bytes(4, sys.byteorder) for number in descriptors)
    server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, packed)])
    server.sendall(marshal.dumps((arguments, dict(os.environ), os.getcwd(), umask, descriptors)))  # noqa: PTH109
    if server.recv(1) != b".":  # the server will not run this
        os.execv(python, [python, *arguments])
    for number in descriptors:
        os.close(number)
    for number in (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP):
        _signal.signal(number, lambda received, _: server.send(bytes([received])))
    status = int(server.recv(8))
    if status < 0:
        if status != -_signal.SIGKILL:
            _signal.signal(-status, _signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)


main(*sys.argv[1:])
