"""Ethereum's virtual machine at Cancun, on the state that the pallets use.

`pallet` is the way in, and `precompile` is how a pallet lets contracts call it. `world` shows the
state as Ethereum accounts, and `engine` runs py-evm over that.
"""
