"""The severity paper's own method, and its cases C1 to C9."""
