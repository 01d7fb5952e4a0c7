"""ISMP messages."""

from satsuma_explorer.messages import HANDLINGS, cause_of, effects_of, read_message
from satsuma_explorer.pages import HASH, Values, Visit, existing, page
from satsuma_runtime.ismp import Ismp


@page("/messages")
def messages(visit: Visit) -> Values:
    site, sent = visit.site, visit.entries("message")
    return {
        "listing": sent,
        "messages": [read_message(site.index, each.event["commitment"]) for each in sent.items],
    }


@page(f"/messages/{HASH}")
def message(visit: Visit) -> Values:
    site = visit.site
    found = existing(read_message(site.index, visit.hash), "message with this commitment")
    (request,) = Ismp(site.chains[found.sent.chain]).requests([visit.hash])
    return {
        "message": found,
        "request": request,
        "cause": cause_of(site.index, found.sent),
        "effects": {
            each.id: effects_of(site.index, each) for each in found.steps if each.event.label in HANDLINGS
        },
    }
