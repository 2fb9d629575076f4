import atexit
import threading


class Last:
    def __del__(self):
        print("finalized", end="")


last = Last()
atexit.register(print, "at exit")
threading.Timer(0.2, print, ["waited for"]).start()
