"""The `vt` command: one thin module per subcommand."""
