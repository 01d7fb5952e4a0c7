"""Typed Python bindings to a live chain, over RPC only."""
