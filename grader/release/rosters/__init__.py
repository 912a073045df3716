"""Reading who is in the class, and finding them in other tables."""
