from husky_coach_core.cli.main import main

main()
