"""What a component stands on, read from the chain, and its releases compiled again."""

from dataclasses import dataclass, replace

from satsuma_agents.building import gates
from satsuma_agents.building.deployment import Deployment
from satsuma_agents.building.documents import interface_of, release_of
from satsuma_agents.building.errors import Refused, ToolchainError
from satsuma_agents.building.release import Release
from satsuma_agents.building.sources import Source
from satsuma_agents.charter import Charter, Component
from satsuma_runtime import Head, Satsuma


@dataclass(frozen=True)
class Ground:
    """`site` and `rebuild` compile, so call them in a job."""

    charter: Charter
    component: Component
    interfaces: list[Source]
    releases: list[Release]
    """Of the prerequisites, in dependency order."""

    @property
    def addresses(self) -> dict[str, str]:
        """Where the required claims' contracts are on chain, under the names that plans use."""
        return {
            f"{claim.name}.{contract.name}": release.contract(contract.name).address
            for release in self.releases
            for claim in self.charter.component(release.component).provides
            for contract in claim.contracts
        }

    def site(self, generation: int = 0, instead: Deployment | None = None) -> gates.Site:
        """`instead` takes the place of one prerequisite's release."""
        rebuilt = {instead.component: instead} if instead else {}
        for release in self.releases:
            if release.component not in rebuilt:
                site = self._site_of(self.charter.component(release.component), rebuilt)
                rebuilt[release.component] = _rebuild(site, release)[1].deployment
        return replace(self._site_of(self.component, rebuilt), generation=generation)

    def rebuild(self, release: Release, instead: Deployment | None = None) -> tuple[gates.Site, gates.Built]:
        """A release of the component itself, as tests deploy it."""
        return _rebuild(self.site(instead=instead), release)

    def _site_of(self, component: Component, rebuilt: dict[str, Deployment]) -> gates.Site:
        needed = self.charter.prerequisites(component)
        paths = {each.interface_path for each in (component, *needed)}
        interfaces = [file for file in self.interfaces if file.path in paths]
        prerequisites = [rebuilt[each.name] for each in needed if each.name in rebuilt]
        return gates.Site(self.charter, component, interfaces, prerequisites)


def read_ground(
    chain: Satsuma, charter: Charter, component: Component, at: Head, *, designing: bool = False
) -> Ground | None:
    """None until the prerequisites are deployed and the component's own interface is published.

    To design an interface takes only the prerequisites' interfaces.
    """
    needed = [each.provides[0].name for each in charter.prerequisites(component)]
    own = [] if designing else [component.provides[0].name]
    published = [interface_of(chain, claim, at) for claim in needed + own]
    releases = [] if designing else [release_of(chain, claim, at) for claim in needed]
    if not all((*published, *releases)):
        return None
    return Ground(charter, component, [each.file for each in published if each], list(filter(None, releases)))


def _rebuild(site: gates.Site, release: Release) -> tuple[gates.Site, gates.Built]:
    site = replace(site, generation=release.generation)
    changed = f"the release of {release.component} no longer compiles to what is deployed"
    try:
        built = gates.compile_product(site, release.product)
    except Refused as refusal:
        raise ToolchainError(f"{changed}: {refusal}") from None
    if any(built.compiled(each.name) != each.compiled for each in release.contracts):
        raise ToolchainError(changed)
    return site, built
