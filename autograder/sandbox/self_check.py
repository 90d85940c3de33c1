"""The grader's side of the start-up probe."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .channel import Budget, Channel, Fault
from .launcher import ForkServer, SandboxError


def check_confinement(server: ForkServer, secrets: Sequence[Path]) -> None:
    """Fail closed: raise unless a worker is really kept from a canary file and the secrets."""
    channel, budget = Channel(server), Budget(60, 120)
    with tempfile.NamedTemporaryFile(prefix="canary-") as canary:
        os.chmod(canary.name, 0o666)
        paths = [str(secret.absolute()) for secret in secrets]
        try:
            channel.request("probe", [canary.name, paths, os.getpid()], budget)
            breaches = channel.receive(budget)[1]
        except Fault:
            breaches = ["the probe did not finish"]
    server.retire()
    if breaches:
        raise SandboxError(
            f"Refusing to grade, because the sandbox doesn't hold here: {'; '.join(breaches)}. "
            f"Cause: {'; '.join(server.missing_layers) or 'the files lie among Python’s own'}. "
            "Grade on Linux 5.13 or later with Landlock and libseccomp (apt install libseccomp2), "
            "or as root, for instance in Docker. For code that you trust, pass --no-sandbox."
        )
