"""The parts of `vt evaluate`: one module for each kind of truth, and what they share."""
