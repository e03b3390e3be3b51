"""Boots the ISO in QEMU, and types at its shell as a user would.

    with Machine(cpus=4, files={"demo": path_or_bytes}) as machine:
        report = machine.command("Prof; Run demo; ProfRep")
"""

import contextlib
import json
import re
import select
import socket
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
ISO = BUILD / "tickprof.iso"
OVMF = "/usr/share/ovmf/OVMF.fd"
PROMPT = "tickprof> "
TIMEOUT = 180

ESCAPE = re.compile(r"\x1b(?:\[[0-9;?=]*[ -/]*[@-~]|[78cDM])")


def clean(text):
    """Text without colours, cursor movements and carriage returns."""
    return ESCAPE.sub("", text).replace("\r", "")


class Machine:
    """One QEMU process.

    mode: "exact" (the default with one CPU) or "fast". memory: in MiB.
    files: a name for each path, or for contents as bytes. settings: the launcher's, as a dict.
    piped: bytes that wait on the serial port from power-on. arguments: more of QEMU's.
    lifetime: in seconds. It ends QEMU even if the tests are killed, or QEMU has stalled.
    """

    running = set()  # every machine that is neither paused nor closed

    def __init__(self, cpus=1, mode=None, memory=256, machine=None, uefi=False, files=None,
                 settings=None, serial=True, screen=True, piped=b"", arguments=(), iso=ISO,
                 lifetime=1800):
        self._folder = tempfile.TemporaryDirectory(prefix="tickprof-")
        self.folder = Path(self._folder.name)
        self.log = b""  # all that the serial port has said
        self._unread = 0
        self._unsent = piped
        self._events = b""
        self._prompts = 0
        self._serial = self._monitor = None
        self._passed = []
        self._paused = False
        self._sleeps = any("sleep=on" in str(word) for word in arguments)

        command = ["qemu-system-x86_64", "-accel", "tcg", "-nic", "none", "-display", "none",
                   "-no-reboot", "-boot", "d", "-smp", str(cpus), "-m", str(memory),
                   "-vga", "std" if screen else "none"]
        if machine:
            command += ["-machine", machine, "-cdrom", str(iso)]
        else:  # as the launcher has it, which boots sooner
            command += ["-drive", f"file={iso},format=raw,if=none,media=cdrom,id=iso", "-device",
                        "ahci,id=ahci", "-device", "ide-cd,drive=iso,bus=ahci.0"]
        if (mode or ("exact" if cpus == 1 else "fast")) == "exact":
            command += ["-icount", "shift=3,sleep=off"]
        if uefi:
            command += ["-bios", OVMF]
        self._monitor = self._connect(command, "monitor", "-qmp", "chardev:monitor")
        self._debug = self._connect(command, "debug", "-device", "isa-debugcon,chardev=debug")
        if serial:
            self._serial = self._connect(command, "serial", "-serial", "chardev:serial")
        else:
            command += ["-serial", "none"]
        command += ["-global", "fw_cfg_io.x-file-slots=256"]  # the default leaves about 20 free
        for name, contents in (files or {}).items():
            command += self._host_file(f"opt/tickprof/{name}", contents)
        if settings:
            lines = "".join(f"{key}={value}\n" for key, value in settings.items())
            command += self._host_file("opt/tickprof-settings", lines.encode())

        self.process = subprocess.Popen(["timeout", "-k", "5", str(lifetime), *command,
                                         *map(str, arguments)],
                                        stdin=subprocess.DEVNULL,
                                        pass_fds=[end.fileno() for end in self._passed])
        for end in self._passed:
            end.close()
        try:
            self._start_monitor()
            Machine.running.add(self)
            self.banner = self.wait_for_prompt()
        except BaseException:
            self.close()
            raise

    def _connect(self, command, name, *use):
        ours, theirs = socket.socketpair()
        self._passed.append(theirs)
        command += ["-chardev", f"socket,id={name},fd={theirs.fileno()}", *use]
        return ours

    def _host_file(self, name, contents):
        if isinstance(contents, bytes):
            path = self.folder / f"file{len(list(self.folder.iterdir()))}"
            path.write_bytes(contents)
            contents = path
        name, path = (str(text).replace(",", ",,") for text in (name, contents))
        return ["-fw_cfg", f"name={name},file={path}"]

    def _start_monitor(self):
        self._monitor.settimeout(TIMEOUT)
        self._replies = self._monitor.makefile()
        self._replies.readline()
        self.monitor("qmp_capabilities")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def pause(self):
        """Stops the guest until it is next used: in exact mode even an idle one takes a core."""
        with contextlib.suppress(OSError, ValueError):  # it may have powered off
            self.monitor("stop")
            self._paused = True
        Machine.running.discard(self)

    def _resume(self):
        if self._paused:
            self._paused = False
            self.monitor("cont")
            Machine.running.add(self)

    def close(self):
        Machine.running.discard(self)
        self._paused = False
        with contextlib.suppress(OSError, ValueError):
            self._monitor.settimeout(5)
            self.monitor("quit")
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.process.terminate()
        for end in (self._serial, self._debug, self._monitor):
            if end:
                end.close()
        self.process.wait()
        self._folder.cleanup()

    # ---- The serial port and the debug console ----

    @property
    def events(self):
        """The lines of the debug console so far, such as "prompt 0" and "module 134"."""
        return self._events.decode(errors="replace").split("\n")[:-1]

    def _transfer(self, seconds):
        """Moves the bytes that can move. False once QEMU has gone."""
        self._resume()
        ends = [end for end in (self._serial, self._debug) if end]
        readable, writable, _ = select.select(ends, ends[:1] if self._unsent else [], [], seconds)
        try:
            if writable:
                self._unsent = self._unsent[self._serial.send(self._unsent[:4096],
                                                              socket.MSG_DONTWAIT):]
        except (BrokenPipeError, BlockingIOError):
            pass
        if self._sleeps and seconds and not readable:
            self.monitor("query-status")  # as the launcher does, or QEMU's clock may stand still
        received = {end: self._receive(end) for end in readable}
        self.log += received.get(self._serial, b"")
        self._events += received.get(self._debug, b"")
        return not readable or any(received.values())

    @staticmethod
    def _receive(end):
        try:
            return end.recv(1 << 20)
        except ConnectionResetError:
            return b""

    def wait_until(self, condition, timeout=TIMEOUT):
        """Reads until condition() gives something true, and returns that."""
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            problem = None
            if b"panic\n" in self._events:
                problem = "the kernel panicked"
            elif time.monotonic() > deadline:
                problem = f"nothing came in {timeout} s"
            elif not self._transfer(0.1):
                problem = "QEMU ended"
            if problem:
                self._transfer(0)
                raise AssertionError(
                    f"{problem}:\n{clean(self.log[-3000:].decode(errors='replace'))}")
        return result

    def send(self, data):
        """Types text or bytes, and does not wait."""
        self._unsent += data.encode() if isinstance(data, str) else data
        self._transfer(0)

    def expect(self, pattern, timeout=TIMEOUT):
        """Waits for a regular expression in the clean output since the last prompt."""
        return self.wait_until(
            lambda: re.search(pattern, clean(self.log[self._unread:].decode(errors="replace"))),
            timeout)

    def wait_for_prompt(self, timeout=TIMEOUT, raw=False):
        """Returns the output up to the next prompt, and sets `status` to the last line's."""
        def statuses():
            return re.findall(rb"prompt (-?\d+)\n", self._events)[self._prompts:]

        self.status = int(self.wait_until(statuses, timeout)[0])
        self._prompts += 1
        if not self._serial:
            return ""
        self.wait_until(lambda: self.log.find(PROMPT.encode(), self._unread) >= 0, timeout)
        end = self.log.find(PROMPT.encode(), self._unread)
        text = self.log[self._unread:end].decode(errors="replace")
        self._unread = end + len(PROMPT)
        return text if raw else clean(text)

    def command(self, line, timeout=TIMEOUT, raw=False):
        """Runs one line, and returns its output without the echo and the next prompt.

        What a background task printed since the last prompt comes first.
        """
        self._transfer(0)
        earlier = self.log[self._unread:].rpartition(b"\n")
        self._unread += len(earlier[0] + earlier[1])
        self.send((line.encode() if isinstance(line, str) else line) + b"\r")
        output = self.wait_for_prompt(timeout, raw=True).partition("\n")[2]
        text = (earlier[0] + earlier[1]).decode(errors="replace") + output
        return text if raw else clean(text)

    def forget_past(self):
        """Drops the output and events that were read, which a long session would search anew."""
        self.log = self.log[self._unread:]
        self._events = re.split(rb"prompt -?\d+\n", self._events, maxsplit=self._prompts or -1)[-1]
        self._unread = self._prompts = 0

    def interrupt(self, timeout=TIMEOUT):
        """Types Ctrl-C, and returns the output up to the prompt."""
        self.send(b"\x03")
        return self.wait_for_prompt(timeout)

    def wait_for_exit(self, timeout=TIMEOUT):
        """Waits until the machine has powered off, and returns the status that it gave."""
        status = self.wait_until(lambda: re.search(rb"exit (\d+)\n", self._events), timeout)[1]
        assert self.process.wait(timeout) == 0
        return int(status)

    def free_memory(self):
        """In KiB."""
        return int(re.search(r"Free memory: (\d+) KiB", self.command("Tasks"))[1])

    # ---- The keyboard and the screen ----

    def monitor(self, name, **arguments):
        """Runs a command of QEMU's machine protocol."""
        self._resume()
        self._monitor.sendall(json.dumps({"execute": name, "arguments": arguments}).encode())
        while "event" in (reply := json.loads(self._replies.readline())):
            pass
        assert "return" in reply, reply
        return reply["return"]

    def ask(self, line):
        """Runs a line of QEMU's human monitor."""
        return self.monitor("human-monitor-command", **{"command-line": line})

    def press(self, *chords):
        """Presses keys by QEMU's names, as in press("a", "shift-pgup", "ctrl-c")."""
        for chord in chords:
            # The keyboard holds only 16 bytes, so wait until the guest has taken the last ones.
            self.wait_until(lambda: not self._keyboard_is_full())
            keys = chord.split("-")
            steps = [(key, True) for key in keys] + [(key, False) for key in reversed(keys)]
            self.monitor("input-send-event", events=[
                {"type": "key", "data": {"down": down, "key": {"type": "qcode", "data": key}}}
                for key, down in steps])

    def _keyboard_is_full(self):
        return int(self.ask("i /b 0x64").split("=")[1], 16) & 1

    def type(self, text):
        """Types on the PS/2 keyboard."""
        self.press(*map(chord_for, text))

    def screenshot(self):
        """The screen, as an image of PIL's."""
        from PIL import Image

        path = self.folder / "screen.ppm"
        self.monitor("screendump", filename=str(path))
        return Image.open(path).convert("RGB")


KEY_NAMES = dict(zip(" \n\t-=[];'`\\,./", "spc ret tab minus equal bracket_left bracket_right "
                     "semicolon apostrophe grave_accent backslash comma dot slash".split()))
UNSHIFTED = dict(zip('!@#$%^&*()_+{}:"~|<>?', "1234567890-=[];'`\\,./"))


def chord_for(character):
    plain = UNSHIFTED.get(character, character.lower())
    return ("" if plain == character else "shift-") + KEY_NAMES.get(plain, plain)
