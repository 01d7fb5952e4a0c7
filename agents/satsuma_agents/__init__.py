"""Minds, roles, the loop, the builder and the operator."""
