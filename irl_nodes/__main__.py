from irl_nodes.cli import main

main()
