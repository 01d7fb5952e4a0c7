"""The nightly loop: a repository that improves itself inside a boundary that it cannot move.

`night.run_night` is the whole of a run. `boundary` is what no candidate may cross, `sandbox` is the only
place where a candidate's code runs, and `ledger` is the only thing that the brief is made from.
"""
