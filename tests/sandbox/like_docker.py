"""Runs a command as plain Docker would: no Landlock and, for root, only its usual capabilities."""

import ctypes
import errno
import os
import sys

import pyseccomp

LANDLOCK_CALLS = (444, 445, 446)
DOCKERS_CAPABILITIES = {0, 1, 3, 4, 5, 6, 7, 8, 10, 13, 18, 27, 29, 31}
PR_CAPBSET_DROP = 24

if os.geteuid() == 0:
    for capability in set(range(64)) - DOCKERS_CAPABILITIES:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for call in LANDLOCK_CALLS:
    rules.add_rule(pyseccomp.ERRNO(errno.EPERM), call)
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
