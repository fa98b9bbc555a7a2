"""What any program needs: errors, safe writing, HDF5 and text input, threads, compiling and progress."""
