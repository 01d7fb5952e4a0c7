"""JSON-RPC over HTTP and WebSocket. `modules` lists what is served, and `methods` shows how to add to it."""
