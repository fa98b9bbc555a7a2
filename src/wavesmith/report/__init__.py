"""Self-contained HTML pages. `page` holds what they share; each other module makes one kind."""
