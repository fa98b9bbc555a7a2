"""Where junk radiation ends, where the merger peaks, and whether it has rung down."""
