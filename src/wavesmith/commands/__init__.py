"""One module for each command. It joins the stages, and holds no physics; `repeating` writes its line."""
