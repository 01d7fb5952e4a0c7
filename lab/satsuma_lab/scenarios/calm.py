from satsuma_lab.scenarios import Scenario

SCENARIO = Scenario("A market that drifts, and nothing else.")
