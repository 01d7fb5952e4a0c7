"""Owning what is deployed: manifests, signals, code reviews, issues and upkeep."""
