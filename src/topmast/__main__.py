from topmast.cli import main

main()
