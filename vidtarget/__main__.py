from vidtarget.cli.main import main

main()
