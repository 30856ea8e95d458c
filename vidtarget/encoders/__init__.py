"""Neural encoders: the only code that touches a neural runtime or the model cache."""
