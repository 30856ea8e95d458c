"""Open-vocabulary concepts: the built-in vocabulary and scoring against any list."""
