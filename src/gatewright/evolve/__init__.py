"""Skills that improve with use: proposals from the ledger's histories, and their replay on other tasks."""
