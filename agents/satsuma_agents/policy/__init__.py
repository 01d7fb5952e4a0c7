"""The policy language: what an operator may read, when it may act, and with which arguments."""
