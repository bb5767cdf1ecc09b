"""Gives moto, which comes without one, a JSONata evaluator: a Node process that answers line by line."""

import json
import subprocess
import threading
from pathlib import Path

from moto.stepfunctions.parser.asl.jsonata import jsonata


class Evaluator:
    def __init__(self):
        script = Path(__file__).parent / "evaluate.mjs"
        self.node = subprocess.Popen(["node", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.turn = threading.Lock()

    def __call__(self, source):
        with self.turn:
            self.node.stdin.write(json.dumps(source).encode() + b"\n")
            self.node.stdin.flush()
            succeeded, result = json.loads(self.node.stdout.readline())
        if not succeeded:
            raise RuntimeError(f"{result} in {source[-300:]}")
        return result


def patch():
    jsonata._eval_jsonata = Evaluator()
