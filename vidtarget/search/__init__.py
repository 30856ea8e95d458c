"""Ranking shots and videos for a query."""
