from satsuma_lab.scenarios import Scenario

SCENARIO = Scenario(
    "A market that drifts, and nothing else.",
    latency_s={"builder": 10, "security_reviewer": 6, "policy_writer": 6},
    gate_latency_s=10,
)
