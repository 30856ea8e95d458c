"""Decoding, shots, keyframes and audio: the only code that touches PyAV."""
