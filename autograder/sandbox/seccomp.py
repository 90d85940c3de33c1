"""seccomp: a worker may make only the system calls that computing needs.

Left out, among others: sockets, signals, ptrace, chmod, links, locks, System V and POSIX IPC,
memfd, io_uring, keyrings, setsid and setpgid. So is exec, unless the environment allows programs.
"""

import ctypes
import errno
import fcntl
import os
import socket
import tempfile
import termios
from collections.abc import Callable
from contextlib import suppress

from .pools import CHILD_NICENESS

_ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir fsync fdatasync ftruncate sendfile
    unlink unlinkat rmdir rename renameat renameat2
    brk mmap munmap mremap mprotect madvise mbind
    fork wait4 waitid exit exit_group futex set_robust_list set_tid_address rseq arch_prctl
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait sigaltstack restart_syscall pause
    alarm setitimer getitimer nanosleep clock_nanosleep sched_yield sched_getaffinity
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait recvfrom getsockname
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit getrandom uname
    getpid getppid getpgid gettid getuid geteuid getgid getegid
""".split()  # noqa: SIM905
_FOR_PROGRAMS = ("execve", "vfork", "getpgrp", "getgroups", "rt_sigsuspend", "sysinfo")
# These report success and do nothing. So shutil.copy and start_new_session work, though no file
# outside can be changed, and no child can leave the worker's process group.
_PRETENDED = ("chmod", "fchmod", "fchmodat", "utimensat", "listxattr", "llistxattr")
_PRETENDED_FOR_PROGRAMS = ("setsid", "setpgid")
# An old libseccomp doesn't know these by name. They have the same number on every processor.
_NEW_CALLS = {"clone3": 435, "close_range": 436, "faccessat2": 439}

_NEW_NAMESPACES = 0x7E020080
_PR_SET_NO_NEW_PRIVS, _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER = 38, 22, 2


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


_prctl = ctypes.CDLL(None, use_errno=True).prctl
_prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]


def prctl(option: int, first: int, second: int = 0) -> None:
    if _prctl(option, first, second, 0, 0):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def forbid_new_privileges() -> None:
    """Give up gaining privileges through exec, as both seccomp and Landlock require."""
    prctl(_PR_SET_NO_NEW_PRIVS, 1)


def compile_filter(*, programs: bool) -> Callable[[], None] | None:
    """Return a function that each worker calls to confine itself, or None without libseccomp."""
    try:
        from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg, Attr, SyscallFilter
    except RuntimeError:
        return None

    rules = SyscallFilter(ERRNO(errno.EPERM))
    with suppress(OSError):  # a tree loads faster than a list, but needs libseccomp 2.5
        rules.set_attr(Attr.CTL_OPTIMIZE, 2)
    for name in [*_ALLOWED, *_FOR_PROGRAMS * programs]:
        rules.add_rule(ALLOW, _NEW_CALLS.get(name, name))
    for name in [*_PRETENDED, *_PRETENDED_FOR_PROGRAMS * programs]:
        rules.add_rule(ERRNO(0), name)
    # clone3 hides its flags from filters. ENOSYS makes the C library use clone.
    rules.add_rule(ERRNO(errno.ENOSYS), _NEW_CALLS["clone3"])
    rules.add_rule(ALLOW, "clone", Arg(0, MASKED_EQ, _NEW_NAMESPACES, 0))
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets O_RDONLY | O_TRUNC empty any readable file.
        rules.add_rule(ALLOW, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            rules.add_rule(ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
    for name, mode in (("mkdir", 1), ("mkdirat", 2)):  # no folder that we couldn't clear out
        rules.add_rule(ALLOW, name, Arg(mode, MASKED_EQ, 0o700, 0o700))
    # Not F_SETOWN or FIOSETOWN, which send signals.
    for command in ("F_DUPFD", "F_DUPFD_CLOEXEC", "F_GETFD", "F_SETFD", "F_GETFL", "F_SETFL"):
        rules.add_rule(ALLOW, "fcntl", Arg(1, EQ, getattr(fcntl, command)))
    # A real lock on a shared file could signal to a classmate's worker. SQLite needs only a yes.
    rules.add_rule(ERRNO(0), "flock")
    for command in ("F_SETLK", "F_SETLKW"):
        rules.add_rule(ERRNO(0), "fcntl", Arg(1, EQ, getattr(fcntl, command)))
    for request in (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.TCGETS):
        rules.add_rule(ALLOW, "ioctl", Arg(1, EQ, request))
    own_process = Arg(0, EQ, os.PRIO_PROCESS), Arg(1, EQ, 0)
    rules.add_rule(ALLOW, "setpriority", *own_process, Arg(2, EQ, CHILD_NICENESS))
    rules.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))
    # A connected pair, as multiprocessing.Pipe and asyncio make, leads nowhere.
    stream = Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)
    rules.add_rule(ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), stream)
    rules.add_rule(ALLOW, "sendto", Arg(4, EQ, 0))

    with tempfile.TemporaryFile(buffering=0) as file:
        rules.export_bpf(file)
        file.seek(0)
        instructions = file.readall()
    compiled = _Filter(len(instructions) // 8, instructions)
    return lambda: prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(compiled))
