from satsuma_lab.cli import main

main()
