"""How the fast estimators are labelled, fitted and scored."""
