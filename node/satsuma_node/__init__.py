"""The node: database, pool, sealing, finality and JSON-RPC around a runtime."""
