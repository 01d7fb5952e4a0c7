"""Releases, and what a fix changed in one."""

from satsuma_explorer.contracts import Release
from satsuma_explorer.documents import DiffLine, diff
from satsuma_explorer.site import Site
from satsuma_runtime import Build, BuildStage

Changes = dict[str, list[DiffLine]]


def read_release(site: Site, build: Build | None) -> Release | None:
    return site.document(build.release).read(Release) if build and build.release else None


def changes_of(site: Site, number: int) -> Changes:
    """Each file that a fix changed, against the last release of the same claims. A first build has none."""
    ledger = site.home.ledger
    build = ledger.build(number, site.at)
    if build is None or build.issue is None:
        return {}
    earlier = (ledger.build(each, site.at) for each in reversed(range(number)))
    fixed = (b for b in earlier if b and b.provides == build.provides and b.stage is BuildStage.DEPLOYED)
    old, new = read_release(site, next(fixed, None)), read_release(site, build)
    if old is None or new is None:
        return {}
    before, after = old.product.files, new.product.files
    return {
        path: lines
        for path in sorted(before | after)
        if (lines := diff(before.get(path, ""), after.get(path, "")))
    }
