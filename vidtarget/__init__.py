"""What is in a video, who will watch it, why it was uploaded and which ad belongs with it."""

__version__ = "0.1.0"
