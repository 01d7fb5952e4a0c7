"""Looking after a running system: what needs a person, what a person can do, and backups."""
