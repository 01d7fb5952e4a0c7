"""The roles of the nightly loop."""

ROLE_NAMES = ("reader", "diagnostician", "implementer", "gate", "newcomer")
