"""Carries consensus proofs, requests, responses and timeouts between two chains."""
