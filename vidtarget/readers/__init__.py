"""Users' text files."""
