"""Types, codec, hashing and the trie: what both the runtime and the node are made of."""
