"""The node: database, pool, sealing, finality and JSON-RPC. It knows no business rule.

`service.run` is the way in. It opens a `node.Node`, whose `chain` holds the blocks and whose `pool` holds
what waits for one; `sealing` decides when `author` makes the next, and `rpc` serves them all.
"""
