"""Boots a Nitro image under QEMU, beside a second machine that plays the parent instance.

Arguments: the folder of .ci/nitro-tools, the image, and the parent's program. In the working folder,
guest.sock then leads to the guest. Each request to the Nitro Secure Module is printed in hex, and
its answer is read from the next line of input. All ends with that input.

QEMU only emulates, and both vsocks end in Unix sockets, so this machine's kernel has no part in them.
"""

import contextlib
import mmap
import os
import queue
import select
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

TOOLS, IMAGE, PARENT = (Path(word) for word in sys.argv[1:4])
KERNEL, COMMAND_LINE, RAMDISK = 1, 2, 3
ENDS_WITH_US = ("setpriv", "--pdeathsig", "KILL")
answers: queue.Queue[bytes] = queue.Queue()


def sections(kind: int) -> list[bytes]:
    """By the header's tables, as AWS's loader finds them."""
    image = IMAGE.read_bytes()
    (count,) = struct.unpack_from(">H", image, 26)
    offsets, sizes = (struct.unpack_from(f">{count}Q", image, at) for at in (28, 284))
    return [
        image[at + 12 : at + 12 + size]
        for at, size in zip(offsets, sizes, strict=True)
        if struct.unpack_from(">HHQ", image, at) == (kind, 0, size)
    ]


def archived(name: str, content: bytes) -> bytes:
    fields = (0, 0o100500, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name) + 1, 0)
    header = ("070701" + "".join(f"{field:08x}" for field in fields) + name + "\0").encode()
    return b"".join(part + bytes(-len(part) % 4) for part in (header, content))


def start(root: str, program: str, words: str, *more: str) -> None:
    """With its own loader, since it is of another Debian release."""
    libraries = TOOLS / root / "usr/lib/x86_64-linux-gnu"
    loader = [str(libraries / "ld-linux-x86-64.so.2"), "--library-path", str(libraries)]
    subprocess.Popen(
        [*ENDS_WITH_US, *loader, str(TOOLS / root / "usr/bin" / program), *words.split(), *more],
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
    )


def boot(name: str, ramdisks: list[bytes], devices: str = "") -> None:
    Path(f"{name}.initrd").write_bytes(b"".join(ramdisks))
    start(
        "qemu",
        "qemu-system-x86_64",
        f"""-accel tcg -cpu max -M microvm,memory-backend=m,rtc=on -m 256M
        -object memory-backend-memfd,id=m,size=256M,share=on -global virtio-mmio.force-legacy=false
        -chardev socket,id=c,path={name}.vhost -device vhost-user-vsock-device,chardev=c {devices}
        -kernel kernel -initrd {name}.initrd -nodefaults -display none -serial file:{name}.log
        -no-reboot""",
        *("-L", str(TOOLS / "qemu/usr/share/qemu"), "-L", str(TOOLS / "qemu/usr/share/seabios")),
        # An emulated clock cannot be calibrated.
        *(
            "-append",
            sections(COMMAND_LINE)[0].decode() + " quiet tsc_early_khz=2000000 tsc=reliable",
        ),
    )


class Module:
    """The device behind Linux's nsm driver, as a vhost-user backend with one queue."""

    def __init__(self, qemu: socket.socket) -> None:
        self.qemu = qemu
        self.regions: list[tuple[int, int, memoryview]] = []
        self.size = self.next = self.table = self.used = self.offered = 0
        self.kick: list[int] = []
        self.call: list[int] = []

    def run(self) -> None:
        while True:
            if self.qemu.fileno() in select.select([self.qemu.fileno(), *self.kick], [], [])[0]:
                self.configure()
            else:
                os.read(self.kick[0], 8)
                self.answer()

    def configure(self) -> None:
        header, files, _, _ = socket.recv_fds(self.qemu, 12, 8)
        request, _, length = struct.unpack("III", header)
        body = self.qemu.recv(length, socket.MSG_WAITALL) if length else b""
        replies = {1: 1 << 30 | 1 << 32, 11: self.next << 32, 15: 0}
        if request in replies:
            self.qemu.sendall(struct.pack("=IIIQ", request, 5, 8, replies[request]))
        elif request == 5:
            self.regions = []
            for index, file in enumerate(files):
                guest, size, host, offset = struct.unpack_from("4Q", body, 8 + 32 * index)
                self.regions.append(
                    (guest, host, memoryview(mmap.mmap(file, offset + size))[offset:])
                )
        elif request == 8:
            self.size = struct.unpack("II", body)[1]
        elif request == 9:
            self.table, self.used, self.offered = struct.unpack_from("3Q", body, 8)
        elif request == 10:
            self.next = struct.unpack("II", body)[1]
        elif request == 12:
            self.kick = files
        elif request == 13:
            self.call = files

    def at(self, address: int, of_guest: bool = False) -> memoryview:
        starts = ((guest if of_guest else host, memory) for guest, host, memory in self.regions)
        return next(it[address - start :] for start, it in starts if 0 <= address - start < len(it))

    def answer(self) -> None:
        """The driver posts the request and the room for the reply as two chains."""
        offered, used = self.at(self.offered), self.at(self.used)
        if (struct.unpack_from("H", offered, 2)[0] - self.next) % 65536 < 2:
            return
        slots = [(self.next + step) % self.size for step in (0, 1)]
        heads = [struct.unpack_from("H", offered, 4 + 2 * slot)[0] for slot in slots]
        chains = (struct.unpack_from("QI", self.at(self.table), 16 * head) for head in heads)
        request, room = (self.at(address, of_guest=True)[:length] for address, length in chains)
        print(request.hex(), flush=True)
        reply = answers.get()
        room[: len(reply)] = reply
        for slot, head, length in zip(slots, heads, (0, len(reply)), strict=True):
            struct.pack_into("II", used, 4 + 8 * slot, head, length)
        self.next = (self.next + 2) % 65536
        struct.pack_into("H", used, 2, self.next)
        os.eventfd_write(self.call[0], 1)


def listen(path: str) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen(64)
    return listener


def aside(work: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 15):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def relay(listener: socket.socket) -> None:
    while True:
        host, guest = listener.accept()[0], socket.socket(socket.AF_UNIX)
        guest.connect("guest.vsock")
        guest.sendall(b"CONNECT 5000\n")
        while guest.recv(1) not in (b"\n", b""):
            pass
        aside(copy, host, guest)
        aside(copy, guest, host)


def read_answers() -> None:
    for line in sys.stdin:
        answers.put(bytes.fromhex(line))
    os._exit(0)


def wait_for(file: str, text: bytes = b"") -> None:
    while not (Path(file).exists() and (not text or text in Path(file).read_bytes())):
        time.sleep(0.05)


aside(read_answers)
Path("kernel").write_bytes(sections(KERNEL)[0])
start(
    "vsock",
    "vhost-device-vsock",
    """--vm guest-cid=3,socket=parent.vhost,uds-path=parent.vsock
    --vm guest-cid=4,socket=guest.vhost,uds-path=guest.vsock""",
)
wait_for("parent.vhost")
wait_for("guest.vhost")
parent = archived("init", PARENT.read_bytes()) + archived("emulated-parent", b"")
boot("parent", [sections(RAMDISK)[0], parent])
wait_for("parent.log", b"parent: listening")

module = listen("nsm.vhost")
boot(
    "guest",
    sections(RAMDISK),
    """-chardev socket,id=n,path=nsm.vhost
    -device vhost-user-test-device,chardev=n,virtio-id=33,num_vqs=1,vq_size=2""",
)
aside(Module(module.accept()[0]).run)
wait_for("parent.log", b"parent: the guest has answered")
relay(listen("guest.sock"))
