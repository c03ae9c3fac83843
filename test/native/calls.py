"""Only middle calls small, and only outer calls middle. Usage: calls.py MILLIS [cue | fork]"""
import json
import os
import sys
import time


def small(n):
    return n * 31 % 7


def middle():
    return len(json.dumps([small(i) for i in range(500)]))


def outer(millis):
    end = time.process_time() + millis / 1000
    while time.process_time() < end:
        middle()


def main(millis, mode=""):
    child = os.fork() if mode == "fork" else 0
    print(f"fact pid {os.getpid()}", flush=True)
    if child:
        os.wait()
        return
    print("ready", flush=True)
    while mode and not os.path.exists("go"):
        time.sleep(0.01)
    outer(int(millis))


main(*sys.argv[1:])
