import socket

with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM) as probe:
    probe.settimeout(1)
    probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
print(probe.fileno())
