"""Following a page of the manual as its reader would, in an empty folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_LOCAL = re.compile(r"(http://)?(localhost|127\.0\.0\.1):8000")
_SHELL = re.compile(r"[|&<>$;*]")


class Reader:
    """Runs `sh` and `python` blocks, and saves each `yaml` block under the name on its first line.

    `adapt` may change a command, or return None for one that it has dealt with itself.
    """

    def __init__(self, site, adapt=str):
        self.site, self._adapt = site, adapt
        self.server = None
        self.printed = {}  # by command
        self._variables = {}

    def follow(self, page):
        for language, block in _BLOCK.findall((ROOT / page).read_text()):
            if language == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", block)):
                Path(named[1]).write_text(block)
            elif language == "python":
                program = _LOCAL.sub(self.server.url, block) if self.server else block
                self.printed[block] = self._run([sys.executable, "-c", program])
            elif language == "sh":
                for line in block.replace("\\\n", " ").splitlines():
                    command = re.sub(r"(^|\s+)# .*", "", line).strip()
                    if command and (adapted := self._adapt(command)):
                        self.printed[command] = self._type(adapted)

    def output(self, words):
        """What the one command that holds `words` printed."""
        (found,) = (text for command, text in self.printed.items() if words in command)
        return found

    def _type(self, command):
        if command.startswith("labelspace serve"):
            self.server = self.site.serve(*shlex.split(command.rstrip("& "))[2:])
            return self.server.get("/").raise_for_status().text
        if command.startswith("labelspace ") and not _SHELL.search(command):
            result = self.site.run(*shlex.split(command)[1:])
            assert result.exit_code == 0, f"{command}\n{result.stderr}"
            return result.output
        if _LOCAL.search(command):
            assert self.server, f"The page starts no server before: {command}"
            command = _LOCAL.sub(self.server.url, command)
        if assigned := re.match(r"(\w+)=", command):  # kept for the commands after it
            self._variables[assigned[1]] = self._shell(f'{command}; printf %s "${assigned[1]}"')
            return ""
        return self._shell(command)

    def _shell(self, command):
        # An error's status must fail the test, and the tests' servers need no proxy.
        prelude = 'curl() { command curl --fail --noproxy 127.0.0.1 "$@"; }'
        return self._run(["bash", "-euo", "pipefail", "-c", f"{prelude}\n{command}"])

    def _run(self, command):
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        environment = os.environ | self.site.variables() | self._variables | path
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"
        return done.stdout
