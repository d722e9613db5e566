"""Follow a page as a reader would: run its shell, Python and SQL blocks from top to bottom."""

import importlib
import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from click.testing import CliRunner
from tests.docs.examples import play_hotline_nights
from tests.docs.parsing import calls
from tests.fixtures.postgres import execute
from tests.fixtures.processes import background, until

from textknn.cli import textknn
from textknn.installation.private import free_port
from textknn.installation.processes import is_alive

# What a test cannot run, as patterns, each with the reason. The parser still sees these commands.
CANNOT_RUN = {
    r"^(make|(python -m )?pip) |/activate$": "installs, or starts the tests themselves",
    r"^python -m textknn\.services\.warm_up": "is a step of `make install`, which CI has run",
    r"\bdocker ": "needs Docker",
    r"^(conda|venv)[- ]pack |^hdfs ": "needs a YARN cluster",
    r"^airflow |^(sudo|systemctl) ": "changes the reader's own Airflow or machine",
    r"^ssh |\w://(?!127\.0\.0\.1:8000/)": "names another machine",
    r"\bbenchmarks/\w+\.py": "needs the public corpora, and takes minutes",
}
# Any other program must be added to one of these two lists, so that nothing is run by accident.
PROGRAMS = {"textknn", "python", "psql", "cat", "cd", "cp", "echo", "export", "head", "ls"}
PROGRAMS |= {"curl", "mkdir", "mv", "printf", "tail"}
AIRFLOW_COMMANDS = {"run", "up", "down", "airflow"}
COMMANDS_WITH_NO_SERVER = {"inspect", "train", "classify", "evaluate", "compare"}
COMMANDS_WITH_NO_SERVER |= {"discover", "segment"}
SHELL_SYNTAX = re.compile(r"[|&;<>$`*~]")
VARIABLES_FIRST = re.compile(r"""^(\w+=(\$\(.*?\)|'.*?'|".*?"|\S*)\s*)*""")
# Run after a shell command, so that its `cd` or `export` lasts.
SAVE_STATE = (
    "import json, os, sys; json.dump([os.getcwd(), dict(os.environ)], open(sys.argv[1], 'w'))"
)
COMMAND_SECONDS = 900


def steps(page):
    """The snippets to run, in order."""
    return [
        snippet
        for snippet in page.snippets
        if snippet.language in ("sh", "python", "sql")
        and not any(re.search(pattern, snippet.code) for pattern in CANNOT_RUN)
    ]


def commands(page):
    """The arguments of each `textknn` command that is run."""
    return [arguments for snippet in steps(page) for arguments in calls(snippet)]


def needs_airflow(page):
    return any(name in AIRFLOW_COMMANDS for name, *_ in commands(page))


def needs_postgres(page):
    queries = any(step.language == "sql" or "psql " in step.code for step in steps(page))
    return queries or any(
        name not in COMMANDS_WITH_NO_SERVER and [name, *flags[:1]] != ["serve", "--model"]
        for name, *flags in commands(page)
    )


def needs_spark(page):
    in_python = any("SparkSession" in step.code for step in steps(page))
    return in_python or any("spark" in arguments for arguments in commands(page))


def makes_a_corpus(page):
    return any(words[0] == "run" or words[:2] == ["corpus", "add"] for words in commands(page))


class Reader:
    """Someone at a terminal in `folder`. `url` is the installation's database, if it has one."""

    def __init__(self, folder, url, monkeypatch):
        self.folder, self.url, self.monkeypatch = folder, url, monkeypatch
        self.python_names = {"__name__": "__main__"}
        monkeypatch.chdir(folder)
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        monkeypatch.setenv("TEXTKNN_SERVE_PORT", str(free_port()))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        self.servers = ExitStack()

    def follow(self, page):
        with self.servers:
            self._follow(page)

    def _follow(self, page):
        if needs_postgres(page) and not makes_a_corpus(page):
            self._train_hotline()
        for step in steps(page):
            try:
                self._take(step, in_process=not needs_airflow(page))
            except Exception as error:
                error.add_note(f"{page}:{step.line}: {step.code}")
                raise
            if any(words[:3] == ["corpus", "add", "hotline"] for words in calls(step)):
                self._train_hotline()

    def _train_hotline(self):
        with self.monkeypatch.context() as patch:
            patch.setenv("TEXTKNN_POSTGRES", self.url)
            play_hotline_nights(self.folder, self.url)

    def _take(self, step, in_process):
        code = self._localised(step.code)
        if step.language == "python":
            if "SparkSession" in code:
                # The example then gets the session that all tests share, which is on loopback.
                importlib.import_module("textknn.engine.spark_session").session().result()
            exec(compile(code, "the example", "exec"), self.python_names)
        elif step.language == "sql":
            execute(self.url, code)
        elif code.startswith("textknn serve "):
            self._leave_running(code)
        elif in_process and code.startswith("textknn ") and not SHELL_SYNTAX.search(code):
            assert_shown(step.output, self._in_process(code))
        else:
            assert_shown(step.output, self._in_shell(code))

    def _localised(self, code):
        """With this test's folders and port in place of the manual's."""
        code = re.sub(r"(?<![\w.])/(data|tmp)/", rf"{self.folder}/\1/", code)
        code = re.sub(r"(~|\$HOME)/\.textknn", os.environ["TEXTKNN_HOME"], code)
        code = re.sub(r"(?<=:)8000\b|(?<=port )8000\b", os.environ["TEXTKNN_SERVE_PORT"], code)
        return re.sub(r"\b8080\b", os.environ.get("TEXTKNN_WEB_PORT", "8080"), code)

    def _leave_running(self, code):
        """Start a server as if in another terminal, until the page ends or starts the next one."""
        self.servers.close()
        log = self.folder / "serve.log"
        command = shlex.split(code.replace("\\\n", " "), comments=True)
        server = self.servers.enter_context(background(command, log))
        until(lambda: "/v1/predict" in log.read_text() or not is_alive(server), "the server")
        assert is_alive(server), log.read_text()

    def _in_process(self, code):
        _, *arguments = shlex.split(code.replace("\\\n", " "), comments=True)
        result = CliRunner().invoke(textknn, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    def _in_shell(self, code):
        for program in VARIABLES_FIRST.sub("", code).split()[:1]:
            assert program in PROGRAMS, f"Add {program} to PROGRAMS or CANNOT_RUN in {__file__}"
        state = self.folder.with_name("shell.json")
        script = f"{code}\n{shlex.join([sys.executable, '-S', '-c', SAVE_STATE, str(state)])}"
        done = subprocess.run(
            ["bash", "-e", "-c", script],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=COMMAND_SECONDS,
        )
        assert done.returncode == 0, done.stdout
        folder, variables = json.loads(state.read_text())
        self.monkeypatch.chdir(folder)
        for name, value in variables.items() - os.environ.items():
            self.monkeypatch.setenv(name, value)
        return done.stdout


def assert_shown(shown, printed):
    """Each line that the page shows was printed, in order. Three dots stand for anything."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for line in shown:
        if line.strip() not in ("", "..."):
            pattern = re.escape(" ".join(line.split())).replace(re.escape("..."), ".*")
            found = any(re.fullmatch(pattern, candidate) for candidate in lines)
            assert found, f"The page shows\n{line}\nbut the command printed\n{printed}"
