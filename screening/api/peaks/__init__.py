"""What a lake says about CIMS: the compounds behind a peak, and the share of a list that a reagent sees."""
