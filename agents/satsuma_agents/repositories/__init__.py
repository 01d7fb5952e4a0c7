"""A git repository for each product. It follows the chain, and is never ahead of it."""
