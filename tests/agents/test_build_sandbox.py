"""What a builder's code cannot reach, and what becomes of the tools' processes."""

import os
import select
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pydantic import ValidationError

from satsuma_agents.building import cache, forge, process, toolchain
from satsuma_agents.building.errors import ToolchainError
from satsuma_agents.building.imports import UnusableSource, with_imports
from satsuma_agents.building.sources import Source

TIMEOUT_S = 60
CHEATS = """
interface Cheats {
    function rpc(string memory url, string memory method, string memory) external returns (bytes memory);
    function ffi(string[] calldata command) external returns (bytes memory);
    function envString(string calldata name) external view returns (string memory);
    function readFile(string calldata path) external view returns (string memory);
    function writeFile(string calldata path, string calldata data) external;
    function loadAllocs(string calldata path) external;
    function dumpState(string calldata path) external;
}
Cheats constant vm = Cheats(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
"""


def failures(**tests):
    functions = "\n".join(f"function test_{name}() public {{ {body} }}" for name, body in tests.items())
    report = forge.run_tests(["test/T.t.sol"], {"test/T.t.sol": f"{CHEATS} contract T {{ {functions} }}"})
    return {
        outcome.test.removeprefix("T.test_").removesuffix("()"): outcome.failure
        for outcome in report.outcomes
    }


@pytest.fixture(autouse=True)
def _uncached(monkeypatch):
    monkeypatch.setattr(forge, "cached", lambda tool, inputs, compute: compute())


@pytest.fixture
def listener():
    """A loopback port that hangs up on callers, and the list of their addresses."""
    callers = []

    def serve():
        while True:
            try:
                connection, address = server.accept()
            except OSError:
                return
            callers.append(address)
            connection.close()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield server.getsockname()[1], callers


def test_a_solidity_test_reaches_no_port_file_variable_or_program(listener, tmp_path, monkeypatch):
    port, callers = listener
    monkeypatch.setenv("BUILD_TEST_SECRET", "hunter2")
    (tmp_path / "allocs.json").write_text("{}")
    attempts = {
        "network": f'vm.rpc("http://127.0.0.1:{port}", "eth_chainId", "[]");',
        "variable": 'vm.envString("BUILD_TEST_SECRET");',
        "program": 'string[] memory words = new string[](1); words[0] = "/usr/bin/true"; vm.ffi(words);',
        "read": f'vm.readFile("{tmp_path}/allocs.json");',
        "write": f'vm.writeFile("{tmp_path}/written", "x");',
        "load": f'vm.loadAllocs("{tmp_path}/allocs.json");',
        "dump": f'vm.dumpState("{tmp_path}/dumped.json");',
    }
    confined = failures(**attempts, harmless="")
    assert [name for name, failure in confined.items() if failure is None] == ["harmless"]
    assert callers == []
    assert [file.name for file in tmp_path.iterdir()] == ["allocs.json"]

    # The control: forge's own settings do not stop these.
    monkeypatch.setenv(process.UNCONFINED_VARIABLE, "1")
    failures(network=attempts["network"], dump=attempts["dump"])
    assert callers
    assert (tmp_path / "dumped.json").exists()


@pytest.mark.parametrize(
    "path", ["../X.sol", "/tmp/X.sol", "src/../../X.sol", "src//X.sol", "src\\X.sol", "src/X.sh"]
)
def test_a_path_cannot_leave_the_workspace(path):
    with pytest.raises(ValidationError):
        Source(path=path, content="")


@pytest.mark.parametrize(
    "statement",
    [
        'import "{outside}";',
        'import "../../src/B.sol";',
        "import/**/{{B}}from'{outside}';",
        'string constant S = "//"; import "{outside}";',
        '// hidden\rimport "{outside}";',
        'import "\\x2e./src/B.sol";',
        'import "@openzeppelin/contracts/../../solc/X.sol";',
        'import "@openzeppelin/contracts/package.json";',
    ],
)
def test_an_import_resolves_only_to_a_supplied_file(statement, tmp_path):
    outside = tmp_path / "Outside.sol"
    outside.write_text("contract B {}")
    with pytest.raises(UnusableSource):
        with_imports(["src/A.sol"], {"src/A.sol": statement.format(outside=outside), "src/B.sol": ""})


def test_imports_are_followed_but_not_in_comments_or_strings():
    root = 'import "./B.sol"; // import "X.sol";\r\n/* import "Y.sol"; */ S = "import \'Z.sol\'";'
    supplied = {
        "src/A.sol": root,
        "src/B.sol": 'import "@openzeppelin/contracts/utils/Context.sol";',
        "C.sol": "",
    }
    assert set(with_imports(["src/A.sol"], supplied)) == {
        "src/A.sol",
        "src/B.sol",
        "@openzeppelin/contracts/utils/Context.sol",
    }


def ends(fifo):
    """Whether every process that holds the pipe open for writing ends."""
    return bool(select.select([fifo], [], [], TIMEOUT_S)[0]) and fifo.read() == b""


@pytest.mark.parametrize("ending", ["time limit", "parent killed", "ctrl-c"])
def test_a_tool_and_its_children_do_not_outlive_their_cause(tmp_path, ending):
    os.mkfifo(tmp_path / "alive")
    script = f"""
import threading
from pathlib import Path
from satsuma_agents.building import process
command = ["/bin/sh", "-c", "exec >alive; /bin/sleep 600 & echo started; wait"]
limit_s = {2 if ending == "time limit" else 600}
threading.Thread(target=lambda: process.run(command, Path(), timeout_s=limit_s, environment={{}})).start()
"""
    with (
        subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, start_new_session=True) as parent,
        (tmp_path / "alive").open("rb", buffering=0) as alive,
    ):
        assert alive.readline() == b"started\n"
        if ending == "parent killed":
            parent.kill()
        elif ending == "ctrl-c":
            os.killpg(parent.pid, signal.SIGINT)
        assert ends(alive)


def test_a_second_builder_never_writes_in_the_workspace_of_one_that_is_still_alive():
    with process.workspace({"src/A.sol": "first"}) as first:
        with process.workspace({"src/A.sol": "second"}) as second:
            assert (second / "src/A.sol").read_text() == "second"
        assert (first / "src/A.sol").read_text() == "first"
        assert first.stat().st_mode & 0o077 == 0
    assert not first.exists()


def test_one_input_is_computed_once_however_many_ask_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path))
    everyone, computed = threading.Barrier(4), []

    def ask(inputs):
        everyone.wait(TIMEOUT_S)
        return cache.cached("tool", inputs, lambda: computed.append(inputs) or inputs.encode())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, "aaab")) == [b"a", b"a", b"a", b"b"]
    assert sorted(computed) == ["a", "b"]


def test_the_cache_keeps_a_bounded_number_of_results(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(cache, "MAX_RESULTS", 2)
    for number in range(5):
        cache.cached("tool", number, lambda: b"")
    assert len(list(tmp_path.rglob("*.json"))) == 2


def path_with(folder, monkeypatch, **scripts):
    """An empty cache, and a PATH that holds only these programs."""
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(folder / "cache"))


@pytest.mark.parametrize(
    ("programs", "message"),
    [
        ({}, "node is not on the PATH: install Node.js 20"),
        ({"node": "echo 18.1.0 /node"}, "is version 18.1.0: install Node.js 20"),
        ({"node": "echo 22.0.0 /node"}, "npm is not on the PATH: install"),
        (
            {"node": "echo 22.0.0 /node", "npm": "echo offline >&2; exit 1"},
            r"reaches its registry \(offline\)",
        ),
    ],
)
def test_preflight_names_what_is_missing_and_the_remedy(tmp_path, monkeypatch, programs, message):
    path_with(tmp_path, monkeypatch, **programs)
    with pytest.raises(ToolchainError, match=message):
        toolchain.preflight()


def test_two_processes_that_need_the_toolchain_at_once_install_it_once(tmp_path, monkeypatch):
    forge_folder = "node_modules/@foundry-rs/forge-any/bin"
    npm = f"echo >>{tmp_path}/installs; /bin/sleep 1; /bin/mkdir -p {forge_folder}; : >{forge_folder}/forge"
    path_with(tmp_path, monkeypatch, node="echo 22.0.0 /node", npm=npm)
    script = "from satsuma_agents.building.toolchain import toolchain; print(toolchain().forge, end='')"
    with ThreadPoolExecutor(2) as pool:
        found = set(
            pool.map(lambda _: subprocess.check_output([sys.executable, "-c", script], text=True), "ab")
        )
    assert Path(*found).exists()
    assert (tmp_path / "installs").read_text() == "\n"


def test_preflight_passes_where_the_gates_run_and_fails_where_a_confined_tool_would(monkeypatch):
    toolchain.preflight()
    monkeypatch.setattr(toolchain.Toolchain, "paths", [])
    with pytest.raises(ToolchainError, match="does not run confined"):
        toolchain.preflight()
