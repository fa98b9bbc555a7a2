"""Terminal descriptions of runs, models and results."""
