from unsilent.cli import main

main()
