"""ISMP: requests between chains, each proven against a state that a light client has verified.

`pallet` sends and settles requests, `light_client` follows other chains, and `module` is what an
application implements.
"""
