"""Kernels, classifiers, calibration, fusion and metrics: arrays in, arrays out."""
