"""The cross-modal tokenizer (Eqs. 3 to 6): its encoders, and their alignment with cables."""
