"""Who watches: profiles, clusters, the built-in prior and the trained estimators."""
