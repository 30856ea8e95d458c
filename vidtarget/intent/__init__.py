"""Why a video was uploaded, and whom it was aimed at."""
