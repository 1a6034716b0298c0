"""The types that cross package borders, the ledger, settings and errors."""
