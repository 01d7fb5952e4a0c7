"""From an open issue to a commissioned fix, and from a confirmed one to a lesson."""
