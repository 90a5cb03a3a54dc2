from sayback.apps.cli import main

main()
