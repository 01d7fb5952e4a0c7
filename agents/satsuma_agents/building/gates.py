"""The gates that need neither a chain nor a mind. Each passes, or raises `Refused`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from satsuma_agents.building import fixture, forge, slither
from satsuma_agents.building.abi import Entry, unmet
from satsuma_agents.building.deployment import Deployment, Succession, known_addresses, resolve
from satsuma_agents.building.errors import Refused, ToolchainError
from satsuma_agents.building.lessons import Lesson
from satsuma_agents.building.plan import Plan, Step
from satsuma_agents.building.process import OutOfTime
from satsuma_agents.building.solc import Artifact, Compilation, CompileError, compile_sources
from satsuma_agents.building.sources import Source, by_path
from satsuma_agents.charter import Charter, Component, Product
from satsuma_runtime import keccak_256, to_hex

MAX_CODE_BYTES = 24_576
MAX_FILES = 40
MAX_PRODUCT_BYTES = 250_000
MAX_MANUAL_CHARACTERS = 20_000

TESTING = "satsuma/testing/"

_PROXY_PATH = "src/satsuma.proxy.sol"  # No source may have such a name.
_PROXY_IMPORT = 'import "@openzeppelin/contracts/proxy/ERC1967/ERC1967Proxy.sol";'
_PROXY = "ERC1967Proxy"


@dataclass(frozen=True)
class Site:
    """What a component is built on."""

    charter: Charter
    component: Component
    interfaces: Sequence[Source] = ()
    """Published interface files. Each takes the place of the library's file of the same path."""
    prerequisites: Sequence[Deployment] = ()
    generation: int = 0
    """Goes into every salt, so that the same code can be given new addresses."""

    @property
    def library(self) -> dict[str, str]:
        return by_path(self.charter.library, self.interfaces)


@dataclass(frozen=True)
class Built:
    product: Product
    compilation: Compilation
    artifacts: Mapping[str, Artifact]
    proxy: Artifact | None
    deployment: Deployment
    """As tests make it: from nothing, after its prerequisites."""

    def artifact(self, step: str) -> Artifact:
        return self.artifacts[self.product.plan.step(step).contract]

    def compiled(self, step: str) -> str:
        return to_hex(keccak_256(self.artifact(step).runtime))


@dataclass(frozen=True)
class Checked:
    """A product that has passed every gate in this module."""

    built: Built
    tests: forge.Report
    conformance: forge.Report
    findings: list[slither.Finding]


def check(site: Site, product: Product, lessons: Sequence[Lesson] = ()) -> Checked:
    built = build(site, product)
    tests, conformance = run_own_tests(site, built), run_conformance(site, built)
    for lesson in lessons:
        heed("lessons", site, built, lesson)
    return Checked(built, tests, conformance, analyse(built))


def check_interface(site: Site, files: Sequence[Source]) -> Source:
    """The file to publish: of the required name, with every required interface, function and event."""
    name, path = site.component.interface_file, site.component.interface_path
    named = [file for file in files if file.path.rpartition("/")[2] == name]
    if len(named) != 1:
        handed_in = ", ".join(file.path for file in files) or "nothing"
        raise Refused("interface", f"Hand in one file named {name}. You handed in {handed_in}.")
    try:
        required = compile_sources([path], by_path(site.charter.library)).interfaces(path)
    except CompileError as error:
        raise ToolchainError(f"the charter's {name} does not compile: {error}") from None
    try:
        offered = compile_sources([path], {**site.library, path: named[0].content}).interfaces(path)
    except CompileError as error:
        raise Refused("interface", str(error)) from None
    faults = [f"{name} does not declare interface {each}." for each in required if each not in offered]
    for interface in filter(offered.__contains__, required):
        faults += _lacks(interface, required[interface], offered[interface])
    if faults:
        raise Refused("interface", "\n".join(faults))
    return Source(path=path, content=named[0].content)


def build(site: Site, product: Product) -> Built:
    """Compiles the product, and refuses a change path that its code does not bear out."""
    built = compile_product(site, product)
    faults = [_path_fault(step, built.artifact(step.name).abi) for step in product.plan.steps]
    if any(faults):
        raise Refused("plan", "\n".join(filter(None, faults)))
    return built


def compile_product(site: Site, product: Product) -> Built:
    """Compiles `src/`, checks the plan against the claims, and resolves it."""
    _check_layout(product)
    plan, own = product.plan, by_path(s for s in product.sources if s.path.startswith("src/"))
    deployable = {step.contract for step in plan.steps}
    if proxied := any(step.initializer for step in plan.steps):
        own[_PROXY_PATH] = _PROXY_IMPORT
    supplied = {p: text for p, text in site.library.items() if not p.startswith(TESTING)} | own
    try:
        roots = [*own, site.component.interface_path]
        compilation = compile_sources(roots, supplied, sorted({*deployable, _PROXY}))
        artifacts = {name: compilation.artifact(name, "src/") for name in sorted(deployable)}
        proxy = compilation.artifact(_PROXY, "@openzeppelin/") if proxied else None
    except CompileError as error:
        raise Refused("solc", str(error)) from None
    for artifact in artifacts.values():
        if (size := len(artifact.runtime)) > MAX_CODE_BYTES:
            raise Refused("solc", f"{artifact.name}'s code is {size} bytes; the limit is {MAX_CODE_BYTES}.")
    faults = _claim_faults(site.component, plan, artifacts, compilation)
    faults += [fault for step in plan.steps if (fault := _step_fault(step, artifacts[step.contract].abi))]
    if faults:
        raise Refused("plan", "\n".join(faults))
    return Built(product, compilation, artifacts, proxy, _resolve(site, plan, artifacts, proxy))


def place(site: Site, built: Built, required: Mapping[str, str], succession: Succession | None) -> Deployment:
    """The plan as the chains will get it. After a fix, `required` claims are not where tests put them."""
    return _resolve(site, built.product.plan, built.artifacts, built.proxy, required, succession)


def run_own_tests(site: Site, built: Built) -> forge.Report:
    own = by_path(built.product.sources)
    roots = [path for path in own if path.startswith("test/")]
    try:
        report = forge.run_tests(roots, site.library | own | _fixture(site, built))
    except CompileError as error:
        raise Refused("tests", str(error)) from None
    except OutOfTime as late:
        raise Refused("tests", f"The tests {late}.") from None
    if not report.outcomes:
        raise Refused("tests", "No test ran. Put at least one test function in a contract under test/.")
    return _passed("tests", report)


def run_conformance(site: Site, built: Built) -> forge.Report:
    suite = site.component.conformance
    try:
        report = run_suite(site, built, suite)
    except CompileError as error:
        raise ToolchainError(f"the conformance suite of {site.component.name} is broken: {error}") from None
    except OutOfTime as late:
        raise Refused("conformance", f"The conformance suite {late}.") from None
    if suite and not report.outcomes:
        raise ToolchainError(f"the conformance suite of {site.component.name} holds no test")
    return _passed("conformance", report)


def run_suite(site: Site, built: Built, sources: Sequence[Source]) -> forge.Report:
    """No file of the builder's is in this workspace, not even its interface: only the init code is.

    Raises `CompileError` or `OutOfTime`.
    """
    suite = by_path(sources)
    return forge.run_tests(list(suite), by_path(site.charter.library) | suite | _fixture(site, built))


def run_gate_suite(gate: str, site: Site, built: Built, sources: Sequence[Source]) -> forge.Report:
    try:
        return run_suite(site, built, sources)
    except CompileError as error:
        raise Refused(gate, str(error)) from None
    except OutOfTime as late:
        raise Refused(gate, f"The tests {late}.") from None


def heed(gate: str, site: Site, built: Built, lesson: Lesson) -> None:
    """Refuses unless each of the lesson's tests runs and passes."""
    report = run_gate_suite(gate, site, built, lesson.sources)
    if faults := report.faults_in(lesson.tests):
        raise Refused(gate, "\n".join([f"This defect is in the build: {lesson.title}", *faults]))


def analyse(built: Built) -> list[slither.Finding]:
    try:
        findings = slither.analyse(built.compilation, "src/")
    except slither.AnalysisError as error:
        raise Refused("slither", f"{error}. Write the contracts more plainly.") from None
    if grave := [finding for finding in findings if finding.impact == "High"]:
        lines = [f"{finding.detector}: {finding.description}" for finding in grave]
        raise Refused("slither", "\n".join(["Findings of High impact, which no comment silences:", *lines]))
    return findings


def _check_layout(product: Product) -> None:
    paths = [source.path for source in product.sources]
    size = len(product.model_dump_json().encode())
    if strays := [path for path in paths if not path.startswith(("src/", "test/"))]:
        raise Refused("layout", f"Every file goes under src/ or test/, unlike {', '.join(strays)}.")
    if len({path.lower() for path in paths}) != len(paths):
        raise Refused("layout", "Two files have the same path, or paths that differ only in case.")
    if len(paths) > MAX_FILES:
        raise Refused("layout", f"There are {len(paths)} files; the limit is {MAX_FILES}.")
    if size > MAX_PRODUCT_BYTES:
        raise Refused("layout", f"The build is {size} bytes; the limit is {MAX_PRODUCT_BYTES}.")
    if not 0 < len(product.manual.strip()) <= MAX_MANUAL_CHARACTERS:
        raise Refused("layout", f"Write an operating manual, of at most {MAX_MANUAL_CHARACTERS} characters.")


def _claim_faults(
    component: Component, plan: Plan, artifacts: Mapping[str, Artifact], compilation: Compilation
) -> list[str]:
    interfaces = compilation.interfaces(component.interface_path)
    steps = {step.name: step for step in plan.steps}
    faults = []
    for promised in component.contracts:
        step = steps.get(promised.name)
        if promised.interface not in interfaces:
            raise ToolchainError(f"the charter's {component.interface_file} lacks {promised.interface}")
        if step is None or step.chain != promised.chain:
            faults.append(f"The plan needs a step named {promised.name}, on {promised.chain}.")
        else:
            label = f"{step.contract}, which must implement {promised.interface},"
            faults += _lacks(label, interfaces[promised.interface], artifacts[step.contract].abi)
    return faults


def _step_fault(step: Step, abi: Sequence[Entry]) -> str | None:
    functions = {entry.signature: entry for entry in abi if entry.type == "function"}
    admin = functions.get("admin()")
    if step.governed and (admin is None or admin.returns != "(address)"):
        return f"Step {step.name} is governed, so {step.contract} needs admin() view returns (address)."
    if not step.governed and (admin or "owner()" in functions):
        return f"{step.contract} has an admin or owner, so step {step.name} must be governed."
    return None


def _path_fault(step: Step, abi: Sequence[Entry]) -> str | None:
    functions = {entry.signature for entry in abi if entry.type == "function"}
    upgradeable = step.initializer is not None and "upgradeToAndCall(address,bytes)" in functions
    if upgradeable != (step.change_path == "upgradeable") or (upgradeable and not step.governed):
        return (
            f"Step {step.name} declares the change path {step.change_path}. A step is upgradeable exactly "
            "when it has an initializer and upgradeToAndCall (UUPS), and such a step must be governed."
        )
    return None


def _lacks(who: str, required: Sequence[Entry], offered: Sequence[Entry]) -> list[str]:
    return [f"{who} lacks {entry.declaration}." for entry in unmet(required, offered)]


def _resolve(
    site: Site,
    plan: Plan,
    artifacts: Mapping[str, Artifact],
    proxy: Artifact | None,
    required: Mapping[str, str] | None = None,
    succession: Succession | None = None,
) -> Deployment:
    known = known_addresses(site.charter, site.prerequisites) | dict(required or {})
    try:
        return resolve(
            site.charter, site.component, plan, artifacts, proxy, known, site.generation, succession
        )
    except ValueError as error:
        raise Refused("plan", str(error)) from None


def _fixture(site: Site, built: Built) -> dict[str, str]:
    """Tests start from nothing, so they run the plan as a first build, and then as its own successor."""
    first, successor = built.deployment, None
    if built.product.plan.names_previous:
        successor = place(site, built, {}, Succession("test", "migration", first.addresses, first.addresses))
    return {fixture.PATH: fixture.deployment_source(site.charter, [*site.prerequisites, first], successor)}


def _passed(gate: str, report: forge.Report) -> forge.Report:
    if failures := report.failures:
        lines = [f"{outcome.test}: {outcome.failure}" for outcome in failures]
        raise Refused(gate, "\n".join([f"{len(failures)} of {len(report.outcomes)} tests failed.", *lines]))
    return report
