"""Cross sections as users see them: curves read from results, and written as a table or a solver's file."""
