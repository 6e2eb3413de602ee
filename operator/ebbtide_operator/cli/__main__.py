from ebbtide_operator.cli import main

main()
