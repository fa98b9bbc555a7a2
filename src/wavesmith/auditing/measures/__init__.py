"""What the checks measure on each run, and what is usual among the runs."""
