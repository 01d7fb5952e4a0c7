"""The pallet framework: declare storage, events, errors and calls once, and derive the rest."""
