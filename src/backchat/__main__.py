from backchat.cli.main import main

main()
