"""The files that a student is given, and reading those that come back."""
