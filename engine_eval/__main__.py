from engine_eval.cli import main

main()
