"""What joins the stages: building with the audit, comparisons, campaigns and the demo."""
