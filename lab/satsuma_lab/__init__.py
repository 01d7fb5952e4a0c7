"""The `satsuma` command: missions, launching, the scripted world and scoring."""
