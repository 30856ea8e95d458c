"""Reports: one self-contained HTML page that suits the tables and records it is given."""
