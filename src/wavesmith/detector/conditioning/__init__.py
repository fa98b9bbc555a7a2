"""From strain in time to a `Network`: segments, PSDs, gaps and transients. `pipeline` is the way in."""
