"""A check that worker processes can import."""

import os
import time

from gatewright.checks.base import Check
from gatewright.core.evidence import Status


class Probe(Check, frozen=True):
    """Answers with its name and the process that ran it, unless its name says to misbehave."""

    stage = "probe"

    name: str
    alike: str | None = None

    def packages(self):
        return ()

    def family(self):
        return "one"

    def likeness(self):
        return self.alike

    def run(self, limits):
        if self.name == "dies":
            os._exit(1)
        if self.name == "raises":
            raise RecursionError
        time.sleep({"sticks": 60, "slow": 0.3}.get(self.name.strip("0123456789"), 0))
        return self.evidence(Status.PASS, self.name, engine=str(os.getpid()))
