"""Confine the calling thread, and so every program that it starts, with Landlock and a seccomp filter."""

import ctypes
import errno
import os
import struct
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 22, 38
_IO_URING_SETUP = 425  # another way to a socket
_AUDIT_ARCH_AND_SOCKET = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}

_libc = ctypes.CDLL(None, use_errno=True)


@cache
def abi() -> int:
    """The kernel's Landlock version, or 0 where we cannot use it."""
    if sys.platform != "linux" or os.uname().machine not in _AUDIT_ARCH_AND_SOCKET:
        return 0
    return max(0, int(_libc.syscall(_CREATE_RULESET, None, 0, 1)))


def restrict_thread(readable: Iterable[Path], writable: Path) -> None:
    """Leave this thread, for good, only these files, no sockets, and no signals to outsiders."""
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi(), 16)) - 1
    scoped = 0b11 if abi() >= 6 else 0
    attributes = struct.pack("QQQ", handled, 0, scoped)
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, attributes, len(attributes), 0))
    try:
        for path in readable:
            _allow(ruleset, path, _EXECUTE | _READ_FILE | (_READ_DIR if path.is_dir() else 0))
        _allow(ruleset, Path(os.devnull), _READ_FILE | _WRITE_FILE)
        _allow(ruleset, writable, handled & ~_MAKE_DEVICES)
        _checked(_libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0))
    finally:
        os.close(ruleset)
    _deny_sockets()


def _allow(ruleset: int, path: Path, access: int) -> None:
    target = os.open(path, os.O_PATH)
    try:
        _checked(_libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", access, target), 0))
    finally:
        os.close(target)


def _deny_sockets() -> None:
    """Landlock's own network rules cover only TCP, and only on recent kernels."""
    arch, socket = _AUDIT_ARCH_AND_SOCKET[os.uname().machine]
    load, if_equal, if_at_least, answer = 0x20, 0x15, 0x35, 0x06
    steps = [
        (load, 0, 0, 4),
        (if_equal, 0, 5, arch),
        (load, 0, 0, 0),
        (if_at_least, 3, 0, 0x40000000),  # the x32 numbering of the same calls
        (if_equal, 2, 0, socket),
        (if_equal, 1, 0, _IO_URING_SETUP),
        (answer, 0, 0, 0x7FFF0000),
        (answer, 0, 0, 0x00050000 | errno.EACCES),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    _checked(_libc.prctl(_PR_SET_SECCOMP, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
