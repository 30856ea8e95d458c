"""Campaign matching, ad breaks and the ad standards."""
