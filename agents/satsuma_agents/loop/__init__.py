"""The loop: it decides what is needed, takes it to the council, and lands what passes."""
