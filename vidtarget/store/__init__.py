"""HDF5 files and what they hold: the only code that touches h5py."""
