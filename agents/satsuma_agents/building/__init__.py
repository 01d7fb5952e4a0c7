"""From a commissioned build to an attested deployment: the builder's gates and the tools behind them."""
