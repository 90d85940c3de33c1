"""The grader's side of the start-up probe."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .channel import Channel
from .launcher import ForkServer, SandboxError
from .limits import Budget
from .runner import Fault, request


def check_confinement(server: ForkServer, secrets: Sequence[Path]) -> None:
    """Fail closed: raise unless a worker is really kept from a canary file and the secrets."""
    channel, budget = Channel(server, {}), Budget(60, 120)
    with tempfile.NamedTemporaryFile(prefix="canary-") as canary:
        os.chmod(canary.name, 0o666)
        paths = [str(secret.absolute()) for secret in secrets]
        try:
            channel.send([request("probe", canary.name, paths, os.getpid())], budget)
            breaches = channel.receive(budget)
        except Fault:
            breaches = ["the probe did not finish"]
    server.retire()
    if breaches:
        layers = "; ".join(server.missing_layers)
        cause = f"Cause: {layers}." if layers else "Keep the class's files apart from Python's own."
        way_out = (
            "Grade on Linux, for instance as root in Docker."
            if sys.platform == "darwin"
            else "Grade on Linux 5.13 or later with Landlock and libseccomp "
            "(apt install libseccomp2), or as root, for instance in Docker."
        )
        raise SandboxError(
            f"Refusing to grade, because the sandbox doesn't hold here: {'; '.join(breaches)}. "
            f"{cause} {way_out} For code that you trust, pass --no-sandbox."
        )
