"""The files of a product's repository."""

import json
from collections.abc import Sequence
from pathlib import Path
from string import Template

from satsuma_agents.building import solc
from satsuma_agents.charter import Product
from satsuma_agents.github import quoted
from satsuma_agents.ownership.documents import IssueReport
from satsuma_agents.repositories.story import Story, Version
from satsuma_runtime import Issue, to_hex

_TEMPLATE = Path(__file__).with_name("template")
_FOUNDRY = f"""[profile.default]
evm_version = "{solc.EVM_VERSION}"
optimizer = true
optimizer_runs = {solc.OPTIMIZER_RUNS}
bytecode_hash = "none"
remappings = ["satsuma/=lib/satsuma/", "@openzeppelin/=node_modules/@openzeppelin/"]
"""


def version_name(position: int) -> str:
    return f"v1.0.{position}"


def product_files(product: Product) -> dict[str, str]:
    """Laid out as a blueprint is, so that a later mission can take the repository over."""
    return {
        **{source.path: source.content for source in product.sources},
        "MANUAL.md": product.manual,
        "plan.json": product.plan.model_dump_json(indent=2) + "\n",
    }


def files_of(story: Story, versions: Sequence[Version]) -> dict[str, bytes]:
    """The repository as it stands once the last of `versions` is deployed."""
    release, words = versions[-1].release, {"product": story.product, "summary": story.summary}
    templates = {
        path.relative_to(_TEMPLATE).as_posix(): path for path in _TEMPLATE.rglob("*") if path.is_file()
    }
    places = {each.name: {"chain": each.chain, "address": each.address} for each in release.contracts}
    files = {
        **{name: Template(path.read_text("utf-8")).substitute(words) for name, path in templates.items()},
        **{f"lib/{source.path}": source.content for source in story.library},
        **product_files(release.product),
        **{f"issues/{index:04}.md": _issue_page(index, *each) for index, each in story.issues.items()},
        "CHANGELOG.md": _changelog(versions),
        "deployments.json": json.dumps(places, indent=2) + "\n",
        "foundry.toml": _FOUNDRY,
    }
    return {path: text.encode(errors="replace") for path, text in files.items()}


def issue_title(index: int, issue: Issue, report: IssueReport | None) -> str:
    words = report.title if report else f"A {issue.kind.lower()} that has no report yet"
    return f"{issue.severity} issue {index}: {' '.join(words.split())}"


def issue_body(issue: Issue, report: IssueReport | None) -> str:
    facts = f"Impact {issue.impact} if it is real, with {issue.confidence}% confidence."
    if report is None:
        return facts
    tests = report.reproducer.tests if report.reproducer else []
    lines = [
        report.title,
        f"Found by {report.found_by}, in {report.file or report.contract or report.product}.\n",
        report.description,
        *(f"\nEvidence: {each}" for each in report.evidence),
        *(f"\nReproduced by: {each}" for each in tests),
    ]
    return f"{facts}\n\n" + quoted("\n".join(lines))


def _issue_page(index: int, issue: Issue, report: IssueReport | None) -> str:
    path = f", by {issue.path.lower()}" if issue.path else ""
    return f"# Issue {index}\n\n{issue.severity}, {issue.state.lower()}{path}. {issue_body(issue, report)}\n"


def _changelog(versions: Sequence[Version]) -> str:
    entries = []
    for position, version in enumerate(versions):
        change = version.release.change
        what = "The first release."
        if change:
            link = f"[issue {change.issue}](issues/{change.issue:04}.md)"
            what = f"Mends {link} by {change.path}, replacing {', '.join(change.replaced)}."
        origin = quoted(f"Builder: {version.release.builder}\nRelease: {to_hex(version.document)}")
        entries.append(f"## {version_name(position)}\n\n{what}\n\n{origin}\n")
    return "\n".join(["# Changelog\n", *reversed(entries)])
