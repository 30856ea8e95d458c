"""The man pages, the completions and the command reference, all made from the commands."""
