"""`recover`: a campaign of injections, its workers, and its resumption."""
