from wavesmith.cli import main

main()
