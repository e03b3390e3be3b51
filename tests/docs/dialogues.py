"""The ```console blocks of a page: reading them, and running them as a user would.

A line that starts with "$ " is a command on the host. The "tickprof> " lines after it are typed at
the machine that it boots. Everything else is output.
"""

import os
import re
import shlex
import shutil
import subprocess

from machine import BUILD, ROOT, clean

PAGES = [ROOT / "README.md", ROOT / "docs/tutorial.md", ROOT / "docs/waits.md"]
BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.M | re.S)
PROMPT = "tickprof> "


def commands_in(block):
    """Each host command, with the lines that are typed at it."""
    for part in re.split(r"^\$ ", block, flags=re.M)[1:]:
        yield part.partition("\n")[0], re.findall(f"^{PROMPT}(.*)", part, re.M)


def run_command(command, typed, folder):
    words = shlex.split(command)
    if words[0] == "make":
        words[1:1] = ["-s", "-C", str(ROOT)]
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
    environment["PATH"] = f"{BUILD / 'bin'}:{environment['PATH']}"
    result = subprocess.run(words, cwd=folder, env=environment, text=True, timeout=600,
                            input="".join(line + "\n" for line in typed),
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, f"{command}:\n{result.stdout}"
    output = clean(result.stdout)
    if typed:
        output = output[output.index(PROMPT):output.rindex(PROMPT)]
    return "".join(line.rstrip() + "\n" for line in output.splitlines())


def run_page(page, folder):
    """Each block as it is shown, with what its commands print now. `folder` stands for the root."""
    shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
    return [(block, "".join(f"$ {command}\n{run_command(command, typed, folder)}"
                            for command, typed in commands_in(block)))
            for block in BLOCK.findall(page.read_text())]
