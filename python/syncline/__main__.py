from syncline_command import main

main()
