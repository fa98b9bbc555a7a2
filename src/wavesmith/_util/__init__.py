"""What any program needs: errors, guarded `inputs`, safe writing, threads, compiling and progress."""
