"""Which reagent ion sees a compound, at what m/z, and how strongly."""
